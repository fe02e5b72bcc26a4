// Command crashbot is the bot with one addition, for the crash test: it kills
// itself at the write that CRASH_AT names. Point 2n-1 is just before the n-th
// write is committed, and 2n just after.
package main

import (
	"context"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"

	"remora/app"
	"remora/internal/chat"
	"remora/store"
)

type crashing struct {
	store.Backend
	at     int64
	writes atomic.Int64
}

func (c *crashing) Update(ctx context.Context, scope chat.ID, fn func(store.KV) error) error {
	n := c.writes.Add(1)
	c.pass(2*n - 1)
	err := c.Backend.Update(ctx, scope, fn)
	c.pass(2 * n)
	return err
}

func (c *crashing) pass(point int64) {
	if point == c.at {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}

func main() {
	at, _ := strconv.ParseInt(os.Getenv("CRASH_AT"), 10, 64)
	wrap := func(backend store.Backend) store.Backend { return &crashing{Backend: backend, at: at} }
	os.Exit(app.Main(os.Args[1:], app.Options{WrapBackend: wrap}))
}
