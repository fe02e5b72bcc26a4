package operations

import (
	"context"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"remora/internal/metrics"
	"remora/runtime/engine"
	"remora/store"
)

// mostCounted bounds what a scrape reads of the index of due work.
const mostCounted = 20_000

// AddMetrics serves /metrics and counts due work. Call it once every handler is there.
func AddMetrics(e *engine.Engine, token string) {
	e.Mux.HandleFunc("GET "+metricsPath, func(w http.ResponseWriter, r *http.Request) {
		if !mayScrape(r, token) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send REMORA_METRICS_TOKEN as a bearer token", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		metrics.Write(w, backlogs(r.Context(), e))
	})
	for kind, handle := range e.Handlers {
		e.Handlers[kind] = func(ctx context.Context, work store.Work, nudge <-chan struct{}) (time.Time, error) {
			done, failed := metrics.Work(string(kind)), true
			defer func() { done(failed) }()
			next, err := handle(ctx, work, nudge)
			failed = err != nil && ctx.Err() == nil
			return next, err
		}
	}
}

// mayScrape admits the token's holder or, if there is no token, this machine but not a proxy on it.
func mayScrape(r *http.Request, token string) bool {
	if token != "" {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	name := (&url.URL{Host: r.Host}).Hostname()
	host, _ := netip.ParseAddr(name)
	forwarded := slices.ContainsFunc([]string{"Forwarded", "X-Forwarded-For", "X-Real-Ip"}, func(header string) bool { return r.Header.Get(header) != "" })
	return peer.Addr().IsLoopback() && (host.IsLoopback() || name == "localhost") && !forwarded
}

// backlogs is empty while the store cannot be read, so that no gauge claims a zero.
func backlogs(ctx context.Context, e *engine.Engine) map[string]metrics.Backlog {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	backlogs := map[string]metrics.Backlog{}
	for kind := range e.Handlers {
		backlogs[string(kind)] = metrics.Backlog{}
	}
	now, counted := time.Now(), 0
	err := e.Store.Due(ctx, func(wake store.Wake) bool {
		counted++
		if wake.At.After(now) || counted > mostCounted {
			return false
		}
		old := backlogs[string(wake.Kind)]
		backlogs[string(wake.Kind)] = metrics.Backlog{Count: old.Count + 1, Late: max(old.Late, now.Sub(wake.At))}
		return true
	})
	if err != nil {
		return nil
	}
	return backlogs
}
