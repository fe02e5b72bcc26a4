package chromium

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/internal/chat"
)

const mostFindings, longestFinding = 20, 500

// Findings are what went wrong on a page, each once.
type Findings struct {
	Exceptions       []string `json:"exceptions"`
	RejectedPromises []string `json:"rejected_promises"`
	ConsoleErrors    []string `json:"console_errors"`
	ConsoleWarnings  []string `json:"console_warnings"`
	// FailedRequests each start with the URL.
	FailedRequests []string `json:"failed_requests"`
	Dialogs        []string `json:"dialogs,omitempty"`
	Unfinished     string   `json:"unfinished,omitempty"`
}

// Findings returns what the page has reported so far.
func (p *Page) Findings() Findings {
	p.mu.Lock()
	defer p.mu.Unlock()
	f := p.findings
	for _, list := range []*[]string{&f.Exceptions, &f.RejectedPromises, &f.ConsoleErrors, &f.ConsoleWarnings, &f.FailedRequests, &f.Dialogs} {
		*list = append([]string{}, *list...)
	}
	return f
}

// value is a JavaScript value as the protocol describes it.
type value struct {
	Value       json.RawMessage
	Description string
}

func (v value) String() string {
	var text string
	if json.Unmarshal(v.Value, &text) == nil {
		return text
	}
	// An error's description goes on with its stack.
	text, _, _ = strings.Cut(v.Description, "\n    at ")
	return cmp.Or(text, string(v.Value), "undefined")
}

type sourceLine struct {
	URL        string
	LineNumber int
}

func (at sourceLine) String() string {
	if at.URL == "" {
		return ""
	}
	return fmt.Sprintf(" (%s:%d)", chat.Clip(at.URL, 200), at.LineNumber+1)
}

type stack struct{ CallFrames []sourceLine }

func (s stack) top(otherwise sourceLine) sourceLine {
	if len(s.CallFrames) > 0 {
		return s.CallFrames[0]
	}
	return otherwise
}

type exception struct {
	sourceLine
	Text       string
	Exception  *value
	StackTrace stack
}

func (e exception) String() string {
	text := e.Text
	if e.Exception != nil {
		text = e.Exception.String()
	}
	return chat.Clip(text, longestFinding/2) + e.StackTrace.top(e.sourceLine).String()
}

// event holds the fields of all the events that a page acts on.
type event struct {
	RequestID, FrameID, Type, Message string
	Disposition                       string
	AuthChallenge                     struct{ Source string }
	ExceptionDetails                  exception
	Args                              []value
	StackTrace                        stack
	Entry                             struct {
		sourceLine
		Source, Level, Text string
	}
}

func (p *Page) handleEvent(m message) {
	var e event
	if json.Unmarshal(m.Params, &e) != nil {
		return
	}
	switch m.Method {
	case "Fetch.requestPaused":
		p.send(m.Session, "Fetch.continueRequest", params(`{"requestId":%s}`, e.RequestID), nil)
	case "Fetch.authRequired":
		answer := params(`{"response":"CancelAuth"}`)
		if login := p.process.Proxy().User; e.AuthChallenge.Source == "Proxy" {
			password, _ := login.Password()
			answer = params(`{"response":"ProvideCredentials","username":%s,"password":%s}`, login.Username(), password)
		}
		p.send(m.Session, "Fetch.continueWithAuth", params(`{"requestId":%s,"authChallengeResponse":%s}`, e.RequestID, answer), nil)
	case "Page.javascriptDialogOpening":
		p.send(m.Session, "Page.handleJavaScriptDialog", params(`{"accept":true}`), nil)
		p.note(&p.findings.Dialogs, e.Type+": "+e.Message)
	case "Page.frameRequestedNavigation":
		if e.FrameID == p.frame && e.Disposition == "currentTab" {
			p.mu.Lock()
			p.expected = time.Now().Add(appearance)
			p.mu.Unlock()
		}
	case "Page.frameStartedLoading", "Page.frameStoppedLoading":
		if e.FrameID == p.frame {
			p.mu.Lock()
			p.loading, p.expected = m.Method == "Page.frameStartedLoading", time.Time{}
			p.mu.Unlock()
		}
	case "Inspector.targetCrashed":
		p.abort(errors.New("the page crashed, most likely for want of memory"))
	case "Runtime.exceptionThrown":
		if strings.Contains(e.ExceptionDetails.Text, "(in promise)") {
			p.note(&p.findings.RejectedPromises, e.ExceptionDetails.String())
		} else {
			p.note(&p.findings.Exceptions, e.ExceptionDetails.String())
		}
	case "Runtime.consoleAPICalled":
		var words []string
		for _, arg := range e.Args {
			words = append(words, arg.String())
		}
		p.logged(e.Type, chat.Clip(strings.Join(words, " "), longestFinding/2)+e.StackTrace.top(sourceLine{}).String())
	case "Log.entryAdded":
		switch entry := e.Entry; {
		case strings.Contains(entry.Text, "GPU stall due to ReadPixels"): // The screenshot's doing, not the page's.
		case entry.Source != "network" || entry.URL == "":
			p.logged(entry.Level, entry.Text)
		case !strings.HasSuffix(entry.URL, "/favicon.ico"):
			p.note(&p.findings.FailedRequests, chat.Clip(entry.URL, 300)+" "+strings.TrimPrefix(entry.Text, "Failed to load resource: "))
		}
	}
}

func (p *Page) logged(level, text string) {
	switch level {
	case "error", "assert":
		p.note(&p.findings.ConsoleErrors, text)
	case "warning":
		p.note(&p.findings.ConsoleWarnings, text)
	}
}

func (p *Page) note(list *[]string, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	text = chat.Clip(text, longestFinding)
	if len(*list) < mostFindings && !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}
