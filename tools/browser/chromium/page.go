package chromium

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"remora/internal/chat"
)

// tallest is the most of a long page that a screenshot shows, in pixels.
const tallest = 16000

//go:embed page.js
var helpers string

// Visit says what to open, and how.
type Visit struct {
	URL string
	// Site is the proxy that answers every request of the page.
	Site          http.Handler
	Width, Height int
	Dark          bool
	// Still asks the page not to animate.
	Still bool
	// Queued, if set, is told the place in line for memory.
	Queued func(place int)
}

// Page is an open page. It is valid until Visit's function returns.
type Page struct {
	*browser
	ctx            context.Context
	abort          context.CancelCauseFunc
	timeout        time.Duration
	session, frame string

	mu       sync.Mutex
	loading  bool
	findings Findings
	// expected is until when a load that the page has asked for may still begin. A mailto: link's never does.
	expected time.Time
}

var errTimeout = errors.New("the page did not answer in time")

// show opens a page in a fresh profile and passes it to use. It reports whether the browser can be used again.
func (b *browser) show(ctx context.Context, visit Visit, timeout time.Duration, use func(*Page) error) (reusable bool, err error) {
	p := &Page{browser: b, timeout: timeout}
	p.ctx, p.abort = context.WithCancelCause(ctx)
	defer p.abort(nil)
	var profile struct{ BrowserContextID string }
	if err = p.do("Target.createBrowserContext", nil, &profile); err != nil {
		return false, err
	}
	b.site.Store(&visit.Site)
	if err = p.open(profile.BrowserContextID, visit); err == nil {
		err = use(p)
	}
	b.site.Store(nil)
	b.listen(nil)
	if errors.Is(err, errTimeout) {
		return false, fmt.Errorf("the page did not answer for %v and was closed: its server may hang, or a script may loop forever", timeout)
	}
	p.session = ""
	return p.do("Target.disposeBrowserContext", params(`{"browserContextId":%s}`, profile.BrowserContextID), nil) == nil, err
}

func (p *Page) do(method string, args json.RawMessage, result any) error {
	ctx, cancel := context.WithTimeoutCause(p.ctx, p.timeout, errTimeout)
	defer cancel()
	return p.call(ctx, p.session, method, args, result)
}

func (p *Page) open(profile string, visit Visit) error {
	var tab struct{ TargetID, SessionID, ErrorText string }
	p.send("", "Browser.setDownloadBehavior", params(`{"behavior":"deny","browserContextId":%s}`, profile), nil)
	if err := p.do("Target.createTarget", params(`{"url":"about:blank","browserContextId":%s}`, profile), &tab); err != nil {
		return err
	}
	if err := p.do("Target.attachToTarget", params(`{"targetId":%s,"flatten":true}`, tab.TargetID), &tab); err != nil {
		return err
	}
	session := tab.SessionID
	p.session, p.frame = session, tab.TargetID
	p.listen(func(m message) {
		if m.Session == session {
			p.handleEvent(m)
		}
	})
	scheme := map[bool]string{false: "light", true: "dark"}[visit.Dark]
	motion := map[bool]string{false: "no-preference", true: "reduce"}[visit.Still]
	for _, step := range []message{
		{Method: "Page.enable"}, {Method: "Runtime.enable"}, {Method: "Log.enable"}, {Method: "Inspector.enable"},
		{Method: "Fetch.enable", Params: params(`{"handleAuthRequests":true}`)},
		{Method: "Emulation.setFocusEmulationEnabled", Params: params(`{"enabled":true}`)},
		{Method: "Emulation.setDeviceMetricsOverride", Params: params(`{"width":%s,"height":%s,"deviceScaleFactor":1,"mobile":false}`, visit.Width, visit.Height)},
		{Method: "Emulation.setEmulatedMedia", Params: params(
			`{"features":[{"name":"prefers-color-scheme","value":%s},{"name":"prefers-reduced-motion","value":%s}]}`, scheme, motion)},
	} {
		if err := p.do(step.Method, step.Params, nil); err != nil {
			return err
		}
	}
	if err := p.do("Page.navigate", params(`{"url":%s}`, visit.URL), &tab); err != nil {
		return err
	}
	if tab.ErrorText != "" {
		return fmt.Errorf("the page could not be opened: %s", tab.ErrorText)
	}
	return p.Wait(0)
}

func (p *Page) sleep(d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-p.alive.Done():
		return errGone
	case <-p.ctx.Done():
		return context.Cause(p.ctx)
	}
}

// Wait lets the page run for a while, and then until it has loaded. One that never does is noted and stopped.
func (p *Page) Wait(d time.Duration) error {
	err := p.sleep(d)
	for deadline := time.Now().Add(p.timeout); err == nil; err = p.sleep(20 * time.Millisecond) {
		late := time.Now().After(deadline)
		p.mu.Lock()
		loading := p.loading || time.Now().Before(p.expected)
		if loading && late {
			p.findings.Unfinished = fmt.Sprintf("the page was still loading after %v", p.timeout)
			p.loading = false
		}
		p.mu.Unlock()
		if !loading {
			return nil
		}
		if late {
			return p.do("Page.stopLoading", nil, nil)
		}
	}
	return err
}

// evaluate calls a function of page.js.
func (p *Page) evaluate(result any, function string, args ...any) error {
	var reply struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *exception
	}
	expression := fmt.Sprintf("%s.%s(...%s ?? [])", helpers, function, params("%s", args))
	call := params(`{"expression":%s,"returnByValue":true,"awaitPromise":true}`, expression)
	err := p.do("Runtime.evaluate", call, &reply)
	if _, navigated := errors.AsType[protocolError](err); navigated && p.Wait(100*time.Millisecond) == nil {
		err = p.do("Runtime.evaluate", call, &reply)
	}
	switch {
	case err != nil:
		return err
	case reply.ExceptionDetails != nil:
		return errors.New(chat.Clip(reply.ExceptionDetails.String(), longestFinding))
	}
	return json.Unmarshal(reply.Result.Value, result)
}

// Content is what a page shows.
type Content struct {
	URL          string   `json:"url"`
	Title        string   `json:"title"`
	Text         string   `json:"text"`
	CanvasCount  int      `json:"canvas_count"`
	BrokenImages []string `json:"broken_images"`
	// TooWide means that it scrolls sideways.
	TooWide bool `json:"too_wide,omitempty"`
}

// Content reads the page as it is now.
func (p *Page) Content() (c Content, err error) {
	err = p.evaluate(&c, "content")
	return c, err
}

// Screenshot returns a PNG of the window, or of the whole page. Cut means that the page is taller still.
func (p *Page) Screenshot(whole bool) (png []byte, cut bool, err error) {
	var size struct{ Width, Height int }
	args := params(`{}`)
	if whole {
		if err := p.evaluate(&size, "unfold", tallest); err != nil {
			return nil, false, err
		}
		args = params(`{"captureBeyondViewport":true,"clip":{"x":0,"y":0,"width":%s,"height":%s,"scale":1}}`, size.Width, min(size.Height, tallest))
	}
	var shot struct{ Data []byte }
	err = p.do("Page.captureScreenshot", args, &shot)
	return shot.Data, size.Height > tallest, err
}
