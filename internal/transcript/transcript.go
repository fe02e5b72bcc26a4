// Package transcript holds a conversation as the model sees it, in a form that
// belongs to no provider.
package transcript

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Role is who produced a message.
type Role string

// The roles. A Tool message follows each Assistant message that has calls, with
// one result a call, in the calls' order.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is one turn.
type Message struct {
	Role    Role     `json:"role"`
	Parts   []Part   `json:"parts,omitempty"`
	Calls   []Call   `json:"calls,omitempty"`
	Results []Result `json:"results,omitempty"`
	// Model made this message, as "provider/name". It is empty when no model did.
	Model string `json:"model,omitempty"`
	// Native is the provider's own data, such as thought signatures. It is kept
	// verbatim and sent only to Model.
	Native json.RawMessage `json:"native,omitempty"`
}

var dayNoted = regexp.MustCompile(`^\[\w+ (\d{4}-\d\d-\d\d) `)

// Day returns the date, as 2006-01-02, that the runtime noted on a request. Other messages have none.
func (m Message) Day() string {
	for _, part := range m.Parts {
		if match := dayNoted.FindStringSubmatch(part.Text); part.Context && match != nil {
			return match[1]
		}
	}
	return ""
}

// Part is text or a picture.
type Part struct {
	Text  string `json:"text,omitempty"`
	Image *Image `json:"image,omitempty"`
	// Context marks text that the runtime added, such as the time.
	Context bool `json:"context,omitempty"`
}

// Image is a picture that every provider accepts: an upright JPEG or PNG of modest size.
type Image struct {
	// Name is its file among the chat's kept pictures.
	Name string `json:"name"`
	MIME string `json:"mime"`
	// Data is filled in for a request and never stored.
	Data []byte `json:"-"`
}

// Call asks for a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is what the model wrote, which need not be valid JSON.
	Args string `json:"args"`
}

// Result answers a Call.
type Result struct {
	CallID string `json:"call_id"`
	Name   string `json:"name"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
}

// Usage counts tokens and their cost. Cached and Written are the parts of Input that were read from a cache, and put in one.
type Usage struct {
	Input   int64 `json:"input,omitempty"`
	Cached  int64 `json:"cached,omitempty"`
	Written int64 `json:"-"`
	Output  int64 `json:"output,omitempty"`
	// Assumed is the part of Dollars for which no price was known, so that a high one was taken.
	Dollars float64 `json:"dollars,omitempty"`
	Assumed float64 `json:"assumed,omitempty"`
	// Unpriced counts tokens that were stored with no cost at all.
	Unpriced int64 `json:"unpriced,omitempty"`
	// Calls counts the model calls that are still to be taken from a request's budget.
	Calls int `json:"-"`
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.Input += other.Input
	u.Cached += other.Cached
	u.Output += other.Output
	u.Dollars += other.Dollars
	u.Assumed += other.Assumed
	u.Unpriced += other.Unpriced
	u.Calls += other.Calls
}

// Empty reports whether nothing was used.
func (u Usage) Empty() bool { return u.Tokens() == 0 && u.Dollars == 0 }

// Tokens is the input and the output together.
func (u Usage) Tokens() int64 { return u.Input + u.Output }

const pictureTokens = 1500

// Tokens errs on the high side: three bytes a token also holds for Chinese and for code.
func (m Message) Tokens() int {
	size, pictures := 16, 0
	for _, part := range m.Parts {
		size += len(part.Text)
		if part.Image != nil {
			pictures++
		}
	}
	for _, call := range m.Calls {
		size += len(call.Name) + len(call.Args)
	}
	for _, result := range m.Results {
		size += len(result.Text)
	}
	return size/3 + pictures*pictureTokens
}

// Say returns a message of one text part.
func Say(role Role, text string) Message {
	return Message{Role: role, Parts: []Part{{Text: text}}}
}

// Text joins what was said, without the runtime's context.
func (m Message) Text() string {
	var texts []string
	for _, part := range m.Parts {
		if part.Text != "" && !part.Context {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Repair returns history as every provider requires it: it starts with the user,
// has no empty message, and pairs each call with exactly one result.
func Repair(history []Message) []Message {
	out := make([]Message, 0, len(history))
	for i, msg := range history {
		switch {
		case msg.Role == Tool, len(msg.Parts)+len(msg.Calls) == 0:
			continue
		case len(out) == 0 && msg.Role != User:
			out = append(out, Say(User, "(Earlier messages are not shown.)"))
		}
		out = append(out, msg)
		if len(msg.Calls) == 0 {
			continue
		}
		var given []Result
		if i+1 < len(history) {
			given = history[i+1].Results
		}
		out = append(out, answer(msg.Calls, given))
	}
	return out
}

func answer(calls []Call, given []Result) Message {
	msg := Message{Role: Tool}
	for _, call := range calls {
		result := Result{CallID: call.ID, Name: call.Name, Text: "Interrupted: the outcome is unknown.", Failed: true}
		if i := slices.IndexFunc(given, func(r Result) bool { return r.CallID == call.ID }); i >= 0 {
			result = given[i]
		}
		msg.Results = append(msg.Results, result)
	}
	return msg
}
