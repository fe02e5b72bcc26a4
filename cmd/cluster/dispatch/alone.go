package dispatch

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"remora/internal/ctxio"
)

const (
	aloneWorkflow = "alone"
	aloneActivity = "task"
	// restartEvery brings the workflow back if it was terminated, or Temporal lost its data.
	restartEvery = 10 * time.Second
)

// keepRunning is a workflow whose one activity is retried for ever, so that one of the processes on its queue always has it.
func keepRunning(ctx workflow.Context) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestCall, HeartbeatTimeout: takeover,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, BackoffCoefficient: 1},
	})
	return workflow.ExecuteActivity(ctx, aloneActivity).Get(ctx, nil)
}

// Alone offers this process for a task that one process runs at a time, until ctx ends or the task fails.
func (n *Node) Alone(ctx context.Context, name string, task func(context.Context) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	var starter sync.WaitGroup
	defer starter.Wait()
	defer fail(nil)
	queue := "remora-alone-" + name
	starter.Go(func() { n.keepStarted(ctx, queue) })
	run := func(call context.Context) error {
		live := n.withHeartbeats(call, ctx, true)
		defer live.cancel(nil)
		if live.Err() == nil {
			n.Log.Info("this process has taken a task", "task", name)
			if err := task(live); err != nil && live.Err() == nil {
				fail(err)
			}
		}
		return failure(n.name, 0)
	}
	// With one slot, a process cannot overlap itself either.
	err := n.serve(ctx, queue, worker.Options{MaxConcurrentActivityExecutionSize: 1}, func(w worker.Worker, _ bool) {
		w.RegisterWorkflowWithOptions(keepRunning, workflow.RegisterOptions{Name: aloneWorkflow})
		w.RegisterActivityWithOptions(run, activity.RegisterOptions{Name: aloneActivity})
	})
	if cause := context.Cause(ctx); err == nil && !errors.Is(cause, context.Canceled) {
		return cause
	}
	return err
}

func (n *Node) keepStarted(ctx context.Context, queue string) {
	options := client.StartWorkflowOptions{
		ID: queue, TaskQueue: queue, WorkflowTaskTimeout: takeover, WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}
	for ctx.Err() == nil {
		wait := restartEvery
		if _, err := n.temporal.ExecuteWorkflow(ctx, options, aloneWorkflow); err != nil {
			wait = time.Second
		}
		ctxio.Sleep(ctx, wait)
	}
}
