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
	"remora/runtime/engine"
	"remora/store"
	"remora/store/damage"
)

const probeTimeout = 2 * time.Second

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

	mu       sync.Mutex
	closed   context.Context
	close    context.CancelFunc
	inFlight sync.WaitGroup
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
func (h *Health) warnings() (lines []string) {
	lines = diskWarnings(h.engine.Data)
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
