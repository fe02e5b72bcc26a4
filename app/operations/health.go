package operations

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"remora/internal/chat"
	"remora/internal/ctxio"
	"remora/internal/disk"
	"remora/runtime/engine"
	"remora/store"
	"remora/store/damage"
)

const (
	livePath, readyPath, metricsPath = "/healthz", "/readyz", "/metrics"
	probeTimeout                     = 2 * time.Second
	// requestDrain, with the steps' own three seconds, fits in the ten that Docker allows.
	requestDrain = 5 * time.Second
)

// need is a server that the bot cannot work without.
type need struct {
	name  string
	reach func(context.Context) error
}

// Health answers the probes, and lets requests finish at shutdown.
type Health struct {
	engine *engine.Engine
	needs  []need
	// Anyone may ask, so those who ask at once share one probe, and only the log has a fault's details.
	probes   singleflight.Group
	draining atomic.Bool

	closed context.Context
	close  context.CancelFunc
	// Each request holds inFlight for reading. Drain takes it for good.
	inFlight sync.RWMutex
}

// NewHealth adds /healthz and /readyz.
func NewHealth(e *engine.Engine) *Health {
	h := &Health{engine: e}
	h.closed, h.close = context.WithCancel(context.Background())
	h.Needs("store", func(ctx context.Context) error { return e.Store.Due(ctx, func(store.Wake) bool { return false }) })
	e.Mux.HandleFunc("GET "+livePath, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	e.Mux.HandleFunc("GET "+readyPath, h.ready)
	return h
}

// Needs makes /readyz answer 503 while reach fails.
func (h *Health) Needs(name string, reach func(context.Context) error) {
	h.needs = append(h.needs, need{name, reach})
}

func (h *Health) ready(w http.ResponseWriter, r *http.Request) {
	if h.draining.Load() {
		http.Error(w, "draining", http.StatusServiceUnavailable)
	} else if _, err, _ := h.probes.Do("", func() (any, error) { return nil, h.probe(r.Context()) }); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	} else {
		fmt.Fprintln(w, strings.Join(append([]string{"ok"}, h.warnings()...), "\n"))
	}
}

// warnings say what needs the operator while the bot still serves, and so must not take it out of service.
// They are for anyone who asks, and so give no figures.
func (h *Health) warnings() (lines []string) {
	if disk.Measure(h.engine.Data).Spare() <= 0 {
		lines = append(lines, "warning: the disk is full, so chats cannot save files")
	} else if shortage(h.engine.Data) > 0 {
		lines = append(lines, "warning: the disk is nearly full, and a file did not fit")
	}
	if reports, _ := damage.Read(h.engine.Data); len(reports) > 0 {
		lines = append(lines, "warning: the database was damaged and has been mended; run `remora salvage`")
	}
	for _, name := range slices.Sorted(maps.Keys(h.engine.Adapters)) {
		if adapter, ok := h.engine.Adapters[name].(chat.Refusable); ok && adapter.Refused() {
			lines = append(lines, "warning: "+name+" refuses the bot's token; run `remora doctor`")
		}
	}
	return lines
}

func (h *Health) probe(ctx context.Context) error {
	var missing []string
	for _, n := range h.needs {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
		if err := n.reach(ctx); err != nil {
			h.engine.Log.Debug("a readiness check failed", "of", n.name, "error", err)
			missing = append(missing, n.name)
		}
		cancel()
	}
	if missing != nil {
		return fmt.Errorf("cannot reach: %s", strings.Join(missing, ", "))
	}
	return nil
}

// Guard lets requests in until the bot shuts down. Probes get in to the very end.
func (h *Health) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path := r.URL.Path; path == livePath || path == readyPath || path == metricsPath {
			next.ServeHTTP(w, r)
			return
		}
		if h.closed.Err() != nil || !h.inFlight.TryRLock() {
			w.Header().Set("Connection", "close")
			w.Header().Set("Retry-After", "1")
			http.Error(w, "shutting down", http.StatusServiceUnavailable)
			return
		}
		defer h.inFlight.RUnlock()
		if isEventStream(r) {
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(h.closed, cancel)()
			r = r.WithContext(ctx)
		}
		next.ServeHTTP(w, r)
	})
}

// isEventStream reports whether a request would never finish. Its client reconnects by itself.
func isEventStream(r *http.Request) bool {
	return r.Method == http.MethodGet && (strings.Contains(r.Header.Get("Accept"), "text/event-stream") || strings.HasSuffix(r.URL.Path, "/events"))
}

// Drain goes on serving for the time that a load balancer needs to notice, and then
// waits for the requests in flight, unless ctx ends first.
func (h *Health) Drain(ctx context.Context, notice time.Duration) {
	h.draining.Store(true)
	ctxio.Sleep(ctx, notice)
	h.close()
	ctx, cancel := context.WithTimeout(ctx, requestDrain)
	defer cancel()
	go func() {
		h.inFlight.Lock()
		cancel()
	}()
	<-ctx.Done()
}
