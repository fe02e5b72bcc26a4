package operations

import (
	"context"
	"net/http"
	"strings"
	"time"
)

const (
	livePath, readyPath, metricsPath = "/healthz", "/readyz", "/metrics"
	// requestDrain, with the steps' own three seconds, fits in the ten that Docker allows.
	requestDrain = 5 * time.Second
)

func (h *Health) enter() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed.Err() != nil {
		return false
	}
	h.inFlight.Add(1)
	return true
}

// Guard lets requests in until the bot shuts down. Probes get in to the very end.
func (h *Health) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path := r.URL.Path; path == livePath || path == readyPath || path == metricsPath {
			next.ServeHTTP(w, r)
			return
		}
		if !h.enter() {
			w.Header().Set("Connection", "close")
			w.Header().Set("Retry-After", "1")
			http.Error(w, "shutting down", http.StatusServiceUnavailable)
			return
		}
		defer h.inFlight.Done()
		if isEventStream(r) {
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(h.closed, cancel)()
			r = r.WithContext(ctx)
		}
		next.ServeHTTP(w, r)
	})
}

// isEventStream tells a request that would never finish, and whose client reconnects by itself.
func isEventStream(r *http.Request) bool {
	return r.Method == http.MethodGet && (strings.Contains(r.Header.Get("Accept"), "text/event-stream") || strings.HasSuffix(r.URL.Path, "/events"))
}

// Drain goes on serving for the time that a load balancer needs to notice, and then
// waits for the requests in flight, unless ctx ends first.
func (h *Health) Drain(ctx context.Context, notice time.Duration) {
	h.draining.Store(true)
	select {
	case <-ctx.Done():
	case <-time.After(notice):
	}
	h.mu.Lock()
	h.close()
	h.mu.Unlock()
	ctx, empty := context.WithTimeout(ctx, requestDrain)
	defer empty()
	go func() {
		h.inFlight.Wait()
		empty()
	}()
	<-ctx.Done()
}
