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
	for _, s := range in.Actions {
		if err := s.check(); err != nil {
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

type openPage struct {
	*chromium.Page
	proxy *pageProxy
	// failedAction is the action that could not be done, if any.
	failedAction string
}

// visit opens the page, does the actions and passes it on.
func (s *service) visit(ctx context.Context, env *tools.Env, in pageInput, t target, still bool, use func(openPage) error) error {
	if t.outside {
		if err := checkReachable(ctx, s.guard, t); err != nil {
			return err
		}
	}
	proxy := &pageProxy{ws: env.Workspace, box: env.Sandbox, chat: env.Chat, own: !t.outside}
	if t.outside || in.Network {
		proxy.outside = s.guard.Proxy()
	}
	visit := chromium.Visit{
		URL: t.url.String(), Site: proxy, Width: in.Width, Height: in.Height, Dark: in.Dark, Still: still,
		Queued: func(place int) { env.Progress(locales.New("media.queued").With("Place", strconv.Itoa(place))) },
	}
	return s.pool.Visit(ctx, env.Chat, visit, func(page *chromium.Page) error {
		miss, err := perform(page, in.Actions)
		if err == nil {
			err = page.Wait(milliseconds(in.WaitMS))
		}
		if err != nil {
			return err
		}
		return use(openPage{page, proxy, miss})
	})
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
