package dispatch

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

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
func (n *Node) handle(ctx context.Context, o handleInput) (handleResult, error) {
	if n.Handlers[o.Kind] == nil {
		// It is a newer version's, whose sweep will find it again.
		return handleResult{}, nil
	}
	info := activity.GetInfo(ctx)
	// The epoch fences an advance, so it can go on while Temporal is away.
	l := n.withHeartbeats(ctx, n.working, o.Kind != store.KindAdvance)
	defer l.cancel(nil)
	var failedAttempt int32
	survived := activity.GetHeartbeatDetails(ctx, &failedAttempt) == nil && failedAttempt == info.Attempt-1
	out, err := n.attempt(l, o, info.TaskQueue, survived)
	if l.mayBeReassigned() {
		// The result may go unheard, and this call may have changed what is due.
		n.signal(store.Wake{Work: o.Work, At: time.Now()})
	}
	switch {
	case err == nil:
		return out, nil
	case l.Err() == nil:
		n.Log.Error("work failed and will be tried again", "chat", o.Chat, "kind", o.Kind, "error", err)
	}
	_ = l.beat(info.Attempt)
	return handleResult{}, failure(n.name, info.Attempt)
}

func failure(worker string, attempt int32) error {
	return temporal.NewApplicationErrorWithOptions("see the log of "+worker, "failed", temporal.ApplicationErrorOptions{
		NextRetryDelay: min(250*time.Millisecond<<min(attempt, 10), longestRetry),
	})
}

// attempt calls the handler until its work is no longer due, or belongs elsewhere.
func (n *Node) attempt(l *heartbeatContext, o handleInput, queue string, survived bool) (out handleResult, err error) {
	j, err := n.jobs.begin(l, o.Work)
	if err != nil {
		return out, err
	}
	defer n.jobs.end(j)
	place := &placement{node: n, work: o.Work, queue: queue}
	defer place.end()
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
		}
	}()
	ctx := store.Attempt(l)
	if stays, err := place.begin(ctx, o.Lost); err != nil || !stays {
		return handleResult{Due: true, Queue: place.moveTo}, err
	}
	go func() {
		for pause(l, nudgeEvery) {
			j.notify()
		}
	}()
	for host := (scheduler.Host{Keeps: place.keeps, Survived: survived}); ; host.Survived = false {
		next, err := n.Handlers[o.Kind](scheduler.WithHost(ctx, host), o.Work, j.nudge)
		if err != nil {
			return out, err
		}
		switch due := !next.IsZero() && !next.After(time.Now()); {
		case l.Err() != nil, n.draining.Load():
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
