// Package clustertest runs remora-cluster's real binary on real servers, all on loopback.
package clustertest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"remora/internal/chat"
	"remora/store"
	"remora/store/postgres"
	"remora/test/kit/dbtest"
	"remora/test/kit/process"
)

// patience only ends a test that would hang; it asserts nothing about speed.
const patience = 3 * time.Minute

// Cluster is PostgreSQL, Temporal, a shared data folder and a load balancer.
type Cluster struct {
	Postgres *dbtest.Postgres
	Temporal *Temporal
	Data     string
	// URL is the load balancer's, which takes the front ends in turn.
	URL string
	// Env is given to each new Node.
	Env []string

	t      testing.TB
	mu     sync.Mutex
	fronts []*url.URL
	turn   int
}

// New starts the servers, and no process of the bot's yet.
func New(t testing.TB, env ...string) *Cluster {
	t.Helper()
	c := &Cluster{t: t, Postgres: dbtest.StartPostgreSQL(t), Temporal: StartTemporal(t), Data: filepath.Join(t.TempDir(), "data")}
	balancer := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      c.route,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(balancer.Close)
	c.URL = balancer.URL
	c.Env = append([]string{
		"REMORA_DATA=" + c.Data, "REMORA_DATABASE_URL=" + c.Postgres.URL, "TEMPORAL_ADDRESS=" + c.Temporal.Address, "REMORA_PUBLIC_URL=" + c.URL,
	}, env...)
	return c
}

func (c *Cluster) route(r *httputil.ProxyRequest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.turn++
	if len(c.fronts) > 0 {
		r.SetURL(c.fronts[c.turn%len(c.fronts)])
		r.Out.Host = r.In.Host
	}
}

// Balance has the load balancer use these running front ends.
func (c *Cluster) Balance(fronts ...*process.Bot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fronts = nil
	for _, front := range fronts {
		address, _ := url.Parse(front.URL)
		c.fronts = append(c.fronts, address)
	}
}

// Node returns a process that is not yet running, with roles such as "front,worker".
func (c *Cluster) Node(roles string, env ...string) *process.Bot {
	c.t.Helper()
	node := process.Of(c.t, "remora/cmd/cluster", slices.Concat(c.Env, []string{"REMORA_ROLES=" + roles}, env)...)
	node.Data = c.Data
	return node
}

// Workspace is where a chat's files are.
func (c *Cluster) Workspace(id chat.ID) string {
	return filepath.Join(c.Data, "workspaces", string(id))
}

// Store opens the bot's records. Temporal hears of no wake that is made through it.
func (c *Cluster) Store() *store.Store {
	c.t.Helper()
	backend, err := postgres.Open(context.Background(), c.Postgres.URL)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _ = backend.Close() })
	records, err := store.Open(context.Background(), backend)
	if err != nil {
		c.t.Fatal(err)
	}
	return records
}

// Freeze stops a process where it stands, until thaw is called.
func Freeze(node *process.Bot) (thaw func()) {
	pid := node.PID()
	_ = syscall.Kill(pid, syscall.SIGSTOP)
	return func() { _ = syscall.Kill(pid, syscall.SIGCONT) }
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}
