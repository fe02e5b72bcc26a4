package browser

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/internal/sandbox"
	"remora/internal/workspace"
)

// pageProxy answers all of a page's requests. An outside page gets nothing of the chat's,
// and the chat's own page gets nothing outside unless that was approved.
type pageProxy struct {
	ws      *workspace.Workspace
	box     *sandbox.Sandbox
	chat    chat.ID
	own     bool
	outside http.Handler

	mu      sync.Mutex
	blocked []string
}

func (s *pageProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch isFile, server := r.URL.Hostname() == workspaceHost, s.box.Server(s.chat, r.URL); {
	case isFile && s.own:
		s.serveFile(w, r)
	case server != nil && s.ws.Hides():
		http.Error(w, workspace.ErrHides.Error(), http.StatusForbidden)
	case server != nil && s.own:
		server.ServeHTTP(w, r)
	case !isFile && s.outside != nil:
		s.outside.ServeHTTP(w, r)
	default:
		s.mu.Lock()
		if host := chat.Clip(strings.TrimSuffix(r.URL.Host, ":443"), 100); len(s.blocked) < 10 && !slices.Contains(s.blocked, host) {
			s.blocked = append(s.blocked, host)
		}
		s.mu.Unlock()
		http.Error(w, "This page may not reach that address.", http.StatusForbidden)
	}
}

func (s *pageProxy) serveFile(w http.ResponseWriter, r *http.Request) {
	if name, err := pageFile(s.ws, "./"+r.URL.Path); err == nil {
		if f, err := s.ws.Open(name); err == nil {
			defer f.Close()
			http.ServeContent(w, r, name, time.Time{}, f)
			return
		}
	}
	w.WriteHeader(http.StatusNotFound)
}

// blockedNote explains the failed requests that are the sandbox's doing.
func (s *pageProxy) blockedNote() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.own || len(s.blocked) == 0 {
		return ""
	}
	return fmt.Sprintf("Blocked: %s. This page reaches only the workspace and this chat's running servers; for the internet, set network: true.\n", strings.Join(s.blocked, ", "))
}
