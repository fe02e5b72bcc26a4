package app

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"remora/adapters/console"
	"remora/features/processes/procs"
	"remora/internal/chat"
	"remora/tools"
	"remora/tools/browser/chromium"
)

// wireProcessPanel follows the console.
func wireProcessPanel(a *App) error {
	if c, ok := a.Adapters["console"].(*console.Console); ok {
		c.ShowProcesses(tools.Service[*procs.Table](a.Services), a.previewServer)
	}
	return nil
}

// previewServer takes a picture, since the server's own page must never run on the console's origin.
func (a *App) previewServer(ctx context.Context, id chat.ID, port int) (picture []byte, err error) {
	ownServers := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if server := a.Sandbox.Server(id, r.URL); server != nil {
			server.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	visit := chromium.Visit{URL: fmt.Sprintf("http://localhost:%d/", port), Site: ownServers, Width: 1280, Height: 800, Still: true}
	err = tools.Service[*chromium.Pool](a.Services).Visit(ctx, id, visit, func(page *chromium.Page) (err error) {
		if err = page.Wait(300 * time.Millisecond); err == nil {
			picture, _, err = page.Screenshot(false)
		}
		return err
	})
	return picture, err
}
