package dispatch

import (
	"sync"

	"remora/store"
)

// jobs are the handlers that run in this process.
type jobs struct {
	mu      sync.Mutex
	running map[store.Work]*job
}

type job struct {
	work  store.Work
	ctx   *heartbeatContext
	nudge chan struct{}
	ended chan struct{}
	// closed means that it takes no more nudges.
	closed bool
}

func (j *job) notify() {
	select {
	case j.nudge <- struct{}{}:
	default:
	}
}

// begin first ends any earlier call of the same work, which Temporal has given up on.
func (js *jobs) begin(ctx *heartbeatContext, work store.Work) (*job, error) {
	j := &job{work: work, ctx: ctx, nudge: make(chan struct{}, 1), ended: make(chan struct{})}
	for ctx.Err() == nil {
		js.mu.Lock()
		earlier := js.running[work]
		if earlier == nil {
			js.running[work] = j
		}
		js.mu.Unlock()
		if earlier == nil {
			return j, nil
		}
		earlier.ctx.cancel(errCutOff)
		select {
		case <-earlier.ended:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// nudge reports whether a job here has taken the wake upon itself.
func (js *jobs) nudge(work store.Work) bool {
	js.mu.Lock()
	defer js.mu.Unlock()
	j := js.running[work]
	if j == nil || j.closed {
		return false
	}
	j.notify()
	return !j.ctx.mayBeReassigned()
}

// finish reports whether a job may end; it may not if it has been nudged.
func (js *jobs) finish(j *job) bool {
	js.mu.Lock()
	defer js.mu.Unlock()
	select {
	case <-j.nudge:
	default:
		j.closed = true
	}
	return j.closed
}

func (js *jobs) end(j *job) {
	js.mu.Lock()
	defer js.mu.Unlock()
	delete(js.running, j.work)
	close(j.ended)
}
