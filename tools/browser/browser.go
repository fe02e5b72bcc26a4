// Package browser holds the tools that open a page in a real browser.
package browser

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"syscall"

	"remora/approvals"
	"remora/internal/netguard"
	"remora/internal/sandbox"
	"remora/locales"
	"remora/tools"
	"remora/tools/browser/chromium"
	"remora/tools/outside"
)

const capability = "browser"

type service struct {
	pool  *chromium.Pool
	guard *netguard.Guard
}

// New returns the browser's tools. The guard checks every outside address, and the caller closes the pool.
func New(pool *chromium.Pool, guard *netguard.Guard) tools.Bundle {
	s := &service{pool, guard}
	return tools.Bundle{
		Capabilities: []tools.Capability{{Name: capability, Summary: "build a site; test, click through and screenshot pages"}},
		Tools:        []*tools.Tool{s.checkTool(), s.screenshotTool()},
	}
}

// pageInput is what both tools take.
type pageInput struct {
	URL     string   `json:"url" min:"1" jsonschema:"a workspace file or folder, localhost:PORT of a process of this chat, or a web address"`
	Width   int      `json:"width,omitempty" default:"1280" min:"200" max:"3840" jsonschema:"390 for a phone"`
	Height  int      `json:"height,omitempty" default:"800" min:"200" max:"3840"`
	Dark    bool     `json:"dark,omitempty"`
	Network bool     `json:"network,omitempty" jsonschema:"let a workspace or localhost page load from the internet"`
	Actions []action `json:"actions,omitempty" max:"40" jsonschema:"done in order once it has loaded"`
	WaitMS  int      `json:"wait_ms,omitempty" default:"500" min:"0" max:"30000" jsonschema:"before looking"`
}

// assess raises the risk of a call that acts on an outside page, or gives one of the chat's own the network.
func (in pageInput) assess(ctx context.Context, env *tools.Env, a *tools.Assessment) error {
	acts := len(in.Actions) > 0
	for _, action := range in.Actions {
		if err := action.check(); err != nil {
			return err
		}
	}
	t, err := locate(env, in.URL)
	if err != nil {
		return err
	}
	// A server that stops while the card is open must not turn its address into an outside one.
	a.Basis, a.Repeatable = strconv.FormatBool(t.outside), !acts
	if env.Sandbox.Kind() == sandbox.None {
		a.Warnings = append(a.Warnings, locales.New("exec.not_sandboxed"))
	}
	if t.outside {
		if acts {
			host := strings.ToLower(t.url.Hostname())
			a.Risk, a.Reason = approvals.High, locales.New("browser.acts")
			a.Grant = tools.Grant{Needs: []string{"browse:" + host}, Scope: locales.New("browser.scope_acts").Code("Host", host)}
		}
		// Unlike a fetch, a page's scripts can read the fragment.
		return outside.Assess(ctx, env, a, t.url, acts || t.url.Fragment != "")
	}
	a.Subjects = []string{t.name}
	if in.Network {
		a.Risk, a.Reason, a.Opaque = approvals.High, locales.New("exec.network"), true
		a.Grant = tools.Grant{Needs: []string{"network"}, Also: []string{"edit"}, Scope: locales.New("exec.scope_network")}
	}
	return nil
}

// snapshot is a page as it stood after a call's actions.
type snapshot struct {
	target
	content  chromium.Content
	findings chromium.Findings
	picture  []byte
	// cut means that the page is taller than its picture.
	cut bool
	// failedAction is the action that could not be done, and blockedNote names the hosts that were refused.
	failedAction, blockedNote string
}

// visit opens the page, does the actions and takes a picture of the window, or with whole of the whole page.
// Still asks the page not to animate.
func (s *service) visit(ctx context.Context, env *tools.Env, in pageInput, still, whole bool) (snapshot, error) {
	t, err := locate(env, in.URL)
	if err == nil && t.outside {
		err = checkReachable(ctx, s.guard, t)
	}
	if err != nil {
		return snapshot{}, err
	}
	proxy := &pageProxy{env: env, own: !t.outside}
	if t.outside || in.Network {
		proxy.outside = s.guard.Proxy()
	}
	visit := chromium.Visit{
		URL: t.url.String(), Site: proxy, Width: in.Width, Height: in.Height, Dark: in.Dark, Still: still,
		Queued: func(place int) { env.Progress(locales.New("media.queued").With("Place", strconv.Itoa(place))) },
	}
	seen := snapshot{target: t}
	err = s.pool.Visit(ctx, env.Chat, visit, func(page *chromium.Page) (err error) {
		if seen.failedAction, err = perform(page, in.Actions); err != nil {
			return err
		}
		if err := page.Wait(milliseconds(in.WaitMS)); err != nil {
			return err
		}
		if seen.content, err = page.Content(); err != nil {
			return err
		}
		seen.picture, seen.cut, err = page.Screenshot(whole)
		seen.findings, seen.blockedNote = page.Findings(), proxy.blockedNote()
		return err
	})
	return seen, err
}

// checkReachable dials an outside address before a browser starts, which gives a clearer error than the browser would.
func checkReachable(ctx context.Context, guard *netguard.Guard, t target) error {
	address := netguard.HostPort(t.url)
	conn, err := guard.DialContext(ctx, "tcp", address)
	_, unknown := errors.AsType[*net.DNSError](err)
	switch {
	case err == nil:
		return conn.Close()
	case errors.Is(err, netguard.ErrRefused) && sandbox.IsLocal(t.url.Hostname()):
		_, port, _ := net.SplitHostPort(address)
		return locales.New("browser.no_server").With("Port", port)
	case errors.Is(err, netguard.ErrRefused), unknown, errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("%s cannot be opened: %w", t.name, err)
	}
	// The operator's proxy may refuse a tunnel and still pass the request.
	return nil
}
