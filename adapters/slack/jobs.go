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
	last sync.Map // by place: a channel that is closed when the latest turn is over
}

// join takes the next turn in a lane. The function that it returns waits for that turn, and must be called.
func (l *lanes) join(lane place) func(ctx context.Context, work func()) {
	done := make(chan struct{})
	before, busy := l.last.Swap(lane, done)
	return func(ctx context.Context, work func()) {
		defer close(done)
		defer l.last.CompareAndDelete(lane, done)
		if !busy || adapters.Await(ctx, before.(chan struct{})) == nil {
			work()
		}
	}
}
