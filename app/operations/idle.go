package operations

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"remora/internal/ctxio"
)

const (
	// quietSpell is how long the bot must allocate next to nothing to count as idle.
	quietSpell = 2 * time.Second
	quietBytes = 64 << 10
	// worthReturning keeps a lone message from paying for a collection.
	worthReturning = 4 << 20
)

// ShrinkWhenIdle gives memory back after start-up and after each busy spell. Go alone takes minutes to.
func ShrinkWhenIdle(ctx context.Context) error {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	for seen, shrunk := uint64(0), uint64(0); ; {
		metrics.Read(sample)
		allocated := sample[0].Value.Uint64()
		if allocated-seen < quietBytes && allocated-shrunk > worthReturning {
			debug.FreeOSMemory()
			shrunk = allocated
		}
		seen = allocated
		if !ctxio.Sleep(ctx, quietSpell) {
			return nil
		}
	}
}
