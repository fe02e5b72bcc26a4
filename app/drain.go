package app

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	livePath, readyPath, metricsPath = "/healthz", "/readyz", "/metrics"
	// requestDrain, with the steps' own three seconds, fits in the ten that Docker allows.
	requestDrain = 5 * time.Second
)

// door lets requests in until the bot shuts down. Probes get in to the very end.
type door struct {
	draining atomic.Bool

	mu     sync.Mutex
	shut   context.Context
	close  context.CancelFunc
	inside sync.WaitGroup
}

func newDoor() *door {
	d := &door{}
	d.shut, d.close = context.WithCancel(context.Background())
	return d
}

func (d *door) enter() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.shut.Err() != nil {
		return false
	}
	d.inside.Add(1)
	return true
}

func (d *door) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path := r.URL.Path; path == livePath || path == readyPath || path == metricsPath {
			next.ServeHTTP(w, r)
			return
		}
		if !d.enter() {
			w.Header().Set("Connection", "close")
			w.Header().Set("Retry-After", "1")
			http.Error(w, "shutting down", http.StatusServiceUnavailable)
			return
		}
		defer d.inside.Done()
		if isEventStream(r) {
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(d.shut, cancel)()
			r = r.WithContext(ctx)
		}
		next.ServeHTTP(w, r)
	})
}

// isEventStream tells a request that would never finish, and whose client reconnects by itself.
func isEventStream(r *http.Request) bool {
	return r.Method == http.MethodGet && (strings.Contains(r.Header.Get("Accept"), "text/event-stream") || strings.HasSuffix(r.URL.Path, "/events"))
}

// drain goes on serving for the time that a load balancer needs to notice, and then
// waits for the requests in flight, unless ctx ends first.
func (d *door) drain(ctx context.Context, notice time.Duration) {
	d.draining.Store(true)
	select {
	case <-ctx.Done():
	case <-time.After(notice):
	}
	d.mu.Lock()
	d.close()
	d.mu.Unlock()
	ctx, empty := context.WithTimeout(ctx, requestDrain)
	defer empty()
	go func() {
		d.inside.Wait()
		empty()
	}()
	<-ctx.Done()
}
