package slack

import (
	"context"
	"sync"
	"time"

	"remora/adapters"
)

// jobs runs background work, which ends with Run.
type jobs struct {
	ctx    context.Context
	cancel context.CancelFunc
	mu     sync.Mutex
	wg     sync.WaitGroup
}

func (j *jobs) start(work func(context.Context)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ctx.Err() == nil {
		j.wg.Go(func() { work(j.ctx) })
	}
}

func (j *jobs) after(wait time.Duration, work func(context.Context)) *time.Timer {
	return time.AfterFunc(wait, func() { j.start(work) })
}

func (j *jobs) stop() {
	j.mu.Lock()
	j.cancel()
	j.mu.Unlock()
	j.wg.Wait()
}

// lanes keeps each conversation's events in order, while conversations go side by side.
type lanes struct {
	mu   sync.Mutex
	last map[place]chan struct{}
}

// join takes the next turn in a lane. The function that it returns waits for that turn, and must be called.
func (l *lanes) join(lane place) func(ctx context.Context, work func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.last == nil {
		l.last = map[place]chan struct{}{}
	}
	before, done := l.last[lane], make(chan struct{})
	l.last[lane] = done
	return func(ctx context.Context, work func()) {
		defer func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			close(done)
			if l.last[lane] == done {
				delete(l.last, lane)
			}
		}()
		if before == nil || adapters.Await(ctx, before) == nil {
			work()
		}
	}
}
