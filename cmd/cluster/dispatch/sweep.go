package dispatch

import (
	"context"
	"errors"
	"maps"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"golang.org/x/sync/errgroup"

	"remora/internal/ctxio"
	"remora/store"
)

const (
	sweepEvery = 3 * time.Second
	// overdue gives a wake's own signal time to arrive.
	overdue = 3 * time.Second
	// sweepAgain is how long a wake is left alone once a sweep has seen to it.
	sweepAgain = 30 * time.Second
)

// sweep finds the stored wakes whose signals were lost: to a crash, an outage, or an import.
func (n *Node) sweep(ctx context.Context) error {
	seen := map[store.Wake]time.Time{}
	for ctx.Err() == nil {
		if err := n.sweepOnce(ctx, seen); err != nil && ctx.Err() == nil {
			n.Log.Warn("a sweep of due work failed and will be tried again", "error", err)
			clear(seen)
		}
		ctxio.Sleep(ctx, sweepEvery)
	}
	return nil
}

func (n *Node) sweepOnce(ctx context.Context, seen map[store.Wake]time.Time) error {
	now := time.Now()
	maps.DeleteFunc(seen, func(_ store.Wake, at time.Time) bool { return now.Sub(at) > sweepAgain })
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(mostSignals)
	err := n.Store.Due(ctx, func(wake store.Wake) bool {
		if now.Sub(wake.At) < overdue {
			return false
		}
		if _, recent := seen[wake]; !recent && n.Handlers[wake.Kind] != nil {
			seen[wake] = now
			group.Go(func() error { return n.revive(ctx, wake) })
		}
		return ctx.Err() == nil
	})
	return errors.Join(group.Wait(), err)
}

// revive signals a workflow unless it is at work. Asking is a read, so a backlog does not grow by being swept.
func (n *Node) revive(ctx context.Context, wake store.Wake) error {
	state, err := n.describe(ctx, wake.Work)
	if _, absent := errors.AsType[*serviceerror.NotFound](err); err != nil && !absent {
		return err
	}
	running := state.GetWorkflowExecutionInfo().GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	if running && (len(state.GetPendingActivities()) > 0 || state.GetPendingWorkflowTask() != nil) {
		return nil
	}
	return n.send(ctx, wake)
}
