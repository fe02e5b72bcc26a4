package browser

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/tools"
)

// pageProxy answers all of a page's requests. An outside page gets nothing of the chat's,
// and the chat's own page gets nothing outside unless that was approved.
type pageProxy struct {
	env     *tools.Env
	own     bool
	outside http.Handler

	mu      sync.Mutex
	blocked []string
}

func (p *pageProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch isFile, server := r.URL.Hostname() == workspaceHost, p.env.Sandbox.Server(p.env.Chat, r.URL); {
	case isFile && p.own:
		p.serveFile(w, r)
	case server != nil && p.env.Workspace.Hides():
		http.Error(w, workspace.ErrHides.Error(), http.StatusForbidden)
	case server != nil && p.own:
		server.ServeHTTP(w, r)
	case !isFile && p.outside != nil:
		p.outside.ServeHTTP(w, r)
	default:
		p.mu.Lock()
		if host := chat.Clip(strings.TrimSuffix(r.URL.Host, ":443"), 100); len(p.blocked) < 10 && !slices.Contains(p.blocked, host) {
			p.blocked = append(p.blocked, host)
		}
		p.mu.Unlock()
		http.Error(w, "This page may not reach that address.", http.StatusForbidden)
	}
}

func (p *pageProxy) serveFile(w http.ResponseWriter, r *http.Request) {
	if name, err := pageFile(p.env.Workspace, "./"+r.URL.Path); err == nil {
		if f, err := p.env.Workspace.Open(name); err == nil {
			defer f.Close()
			http.ServeContent(w, r, name, time.Time{}, f)
			return
		}
	}
	w.WriteHeader(http.StatusNotFound)
}

// blockedNote explains the failed requests that are the sandbox's doing.
func (p *pageProxy) blockedNote() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.own || len(p.blocked) == 0 {
		return ""
	}
	return fmt.Sprintf("Blocked: %s. This page reaches only the workspace and this chat's running servers; for the internet, set network: true.\n", strings.Join(p.blocked, ", "))
}
