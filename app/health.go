package app

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"remora/internal/chat"
	"remora/store"
	"remora/store/damage"
)

const probeTimeout = 2 * time.Second

// need is a server that the bot cannot work without.
type need struct {
	name  string
	reach func(context.Context) error
}

// Needs makes /readyz answer 503 while reach fails.
func (a *App) Needs(name string, reach func(context.Context) error) {
	a.needs = append(a.needs, need{name, reach})
}

func wireHealth(a *App) error {
	a.Needs("store", func(ctx context.Context) error { return a.Store.Due(ctx, func(store.Wake) bool { return false }) })
	a.Mux.HandleFunc("GET "+livePath, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	// Anyone may ask, so those who ask at once share one probe, and only the log has a fault's details.
	var probes singleflight.Group
	a.Mux.HandleFunc("GET "+readyPath, func(w http.ResponseWriter, r *http.Request) {
		if a.door.draining.Load() {
			http.Error(w, "draining", http.StatusServiceUnavailable)
		} else if _, err, _ := probes.Do("", func() (any, error) { return nil, a.probe(r.Context()) }); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, strings.Join(append([]string{"ok"}, a.warnings()...), "\n"))
		}
	})
	return nil
}

// warnings say what needs the operator while the bot still serves, and so must not take it out of service.
func (a *App) warnings() (lines []string) {
	lines = diskWarnings(a.Config.Data)
	if reports, _ := damage.Read(a.Config.Data); len(reports) > 0 {
		lines = append(lines, "warning: the database was damaged and has been mended; run `remora salvage`")
	}
	for _, name := range slices.Sorted(maps.Keys(a.Adapters)) {
		if adapter, ok := a.Adapters[name].(chat.Refusable); ok && adapter.Refused() {
			lines = append(lines, "warning: "+name+" refuses the bot's token; run `remora doctor`")
		}
	}
	return lines
}

func (a *App) probe(ctx context.Context) error {
	var missing []string
	for _, n := range a.needs {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
		if err := n.reach(ctx); err != nil {
			a.Log.Debug("a readiness check failed", "of", n.name, "error", err)
			missing = append(missing, n.name)
		}
		cancel()
	}
	if missing != nil {
		return fmt.Errorf("cannot reach: %s", strings.Join(missing, ", "))
	}
	return nil
}
