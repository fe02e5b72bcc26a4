package postgres

import (
	"context"
	"sync"
)

// writerQueues lets one writer a scope through to the server. So a busy chat cannot take
// every connection, and a frozen process stands in a lock's queue only once.
type writerQueues struct {
	// last holds, for each scope, a channel that the last in its queue closes when it is done.
	last sync.Map
}

func (w *writerQueues) take(ctx context.Context, scope string) (done func(), err error) {
	mine := make(chan struct{})
	leave := func() {
		w.last.CompareAndDelete(scope, mine)
		close(mine)
	}
	last, busy := w.last.Swap(scope, mine)
	if !busy {
		return leave, nil
	}
	ahead := last.(chan struct{})
	select {
	case <-ahead:
		return leave, nil
	case <-ctx.Done():
		// Those behind must still wait for those ahead.
		go func() {
			<-ahead
			leave()
		}()
		return nil, ctx.Err()
	}
}
