package postgres

import (
	"context"
	"sync"
)

// writerQueues lets one writer a scope through to the server. So a busy chat cannot take
// every connection, and a frozen process stands in a lock's queue only once.
type writerQueues struct {
	mu    sync.Mutex
	lines map[string]*writerQueue
}

type writerQueue struct {
	turn    chan struct{}
	writers int
}

func (t *writerQueues) take(ctx context.Context, scope string) (done func(), err error) {
	t.mu.Lock()
	if t.lines == nil {
		t.lines = map[string]*writerQueue{}
	}
	l := t.lines[scope]
	if l == nil {
		l = &writerQueue{turn: make(chan struct{}, 1)}
		t.lines[scope] = l
	}
	l.writers++
	t.mu.Unlock()
	leave := func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		l.writers--
		if l.writers == 0 {
			delete(t.lines, scope)
		}
	}
	select {
	case l.turn <- struct{}{}:
		return func() {
			<-l.turn
			leave()
		}, nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}
