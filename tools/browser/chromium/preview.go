package chromium

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"remora/internal/chat"
)

// PreviewServer returns a PNG of the page that a chat's process serves on a port.
// The page reaches that chat's servers and nothing else.
func (p *Pool) PreviewServer(ctx context.Context, id chat.ID, port int) (picture []byte, err error) {
	ownServers := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if server := p.Sandbox.Server(id, r.URL); server != nil {
			server.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	visit := Visit{URL: fmt.Sprintf("http://localhost:%d/", port), Site: ownServers, Width: 1280, Height: 800, Still: true}
	err = p.Visit(ctx, id, visit, func(page *Page) (err error) {
		if err = page.Wait(300 * time.Millisecond); err == nil {
			picture, _, err = page.Screenshot(false)
		}
		return err
	})
	return picture, err
}
