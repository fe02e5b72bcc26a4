package postgres

import (
	"context"
	"sync"
)

// writerQueues lets one writer a scope through to the server. So a busy chat cannot take
// every connection, and a frozen process stands in a lock's queue only once.
type writerQueues struct {
	mu      sync.Mutex
	byScope map[string]*writerQueue
}

type writerQueue struct {
	turn    chan struct{}
	writers int
}

func (w *writerQueues) take(ctx context.Context, scope string) (done func(), err error) {
	w.mu.Lock()
	if w.byScope == nil {
		w.byScope = map[string]*writerQueue{}
	}
	queue := w.byScope[scope]
	if queue == nil {
		queue = &writerQueue{turn: make(chan struct{}, 1)}
		w.byScope[scope] = queue
	}
	queue.writers++
	w.mu.Unlock()
	leave := func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		queue.writers--
		if queue.writers == 0 {
			delete(w.byScope, scope)
		}
	}
	select {
	case queue.turn <- struct{}{}:
		return func() {
			<-queue.turn
			leave()
		}, nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}
