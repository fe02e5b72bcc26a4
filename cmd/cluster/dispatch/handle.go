package dispatch

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"remora/internal/ctxio"
	"remora/runtime/scheduler"
	"remora/store"
)

const (
	longestRetry = 8 * time.Second
	// A long call is nudged this often, in case a signal for it was lost.
	nudgeEvery = 10 * time.Second
)

// handle is the activity that calls a handler. An error's text may quote a message
// or a secret, so it goes to the log, and Temporal is told only that there was one.
func (n *Node) handle(ctx context.Context, in handleInput) (handleResult, error) {
	if n.Handlers[in.Kind] == nil {
		// It is a newer version's, whose sweep will find it again.
		return handleResult{}, nil
	}
	info := activity.GetInfo(ctx)
	// The epoch fences an advance, so it can go on while Temporal is away.
	live := n.withHeartbeats(ctx, n.working, in.Kind != store.KindAdvance)
	defer live.cancel(nil)
	var failedAttempt int32
	survived := activity.GetHeartbeatDetails(ctx, &failedAttempt) == nil && failedAttempt == info.Attempt-1
	out, err := n.attempt(live, in, info.TaskQueue, survived)
	if live.mayBeReassigned() {
		// The result may go unheard, and this call may have changed what is due.
		n.signal(store.Wake{Work: in.Work, At: time.Now()})
	}
	switch {
	case err == nil:
		return out, nil
	case live.Err() == nil:
		n.Log.Error("work failed and will be tried again", "chat", in.Chat, "kind", in.Kind, "error", err)
	}
	_ = live.beat(info.Attempt)
	return handleResult{}, failure(n.name, info.Attempt)
}

func failure(worker string, attempt int32) error {
	return temporal.NewApplicationErrorWithOptions("see the log of "+worker, "failed", temporal.ApplicationErrorOptions{
		NextRetryDelay: min(250*time.Millisecond<<min(attempt, 10), longestRetry),
	})
}

// attempt calls the handler until its work is no longer due, or belongs elsewhere.
func (n *Node) attempt(live *heartbeatContext, in handleInput, queue string, survived bool) (out handleResult, err error) {
	j, err := n.jobs.begin(live, in.Work)
	if err != nil {
		return out, err
	}
	defer n.jobs.end(j)
	place := &placement{node: n, work: in.Work, queue: queue}
	defer place.end()
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
		}
	}()
	ctx := store.Attempt(live)
	if stays, err := place.begin(ctx, in.Lost); err != nil || !stays {
		return handleResult{Due: true, Queue: place.moveTo}, err
	}
	go func() {
		for ctxio.Sleep(live, nudgeEvery) {
			j.notify()
		}
	}()
	for host := (scheduler.Host{Keeps: place.keeps, Survived: survived}); ; host.Survived = false {
		next, err := n.Handlers[in.Kind](scheduler.WithHost(ctx, host), in.Work, j.nudge)
		if err != nil {
			return out, err
		}
		switch due := !next.IsZero() && !next.After(time.Now()); {
		case live.Err() != nil, n.draining.Load():
			// A wake that reached this job would otherwise be lost with it.
			return handleResult{Due: true}, nil
		case due && place.moveTo == "", !n.jobs.finish(j):
			place.moveTo = ""
		case due:
			return handleResult{Due: true, Queue: place.moveTo}, nil
		default:
			return handleResult{Due: !next.IsZero(), After: max(time.Until(next), 0)}, nil
		}
	}
}

// locate is the activity that names the worker whose handler is running, if any is.
func (n *Node) locate(ctx context.Context, work store.Work) (string, error) {
	state, err := n.describe(ctx, work)
	if err != nil {
		n.Log.Warn("a running handler was not found", "chat", work.Chat, "error", err)
	}
	for _, call := range state.GetPendingActivities() {
		if call.GetActivityType().GetName() == handleActivity && call.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			return call.GetLastWorkerIdentity(), nil
		}
	}
	return "", nil
}

// nudge is the activity that tells a handler on this worker of a wake.
func (n *Node) nudge(_ context.Context, work store.Work) error {
	n.jobs.nudge(work)
	return nil
}
