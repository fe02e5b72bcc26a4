package dispatch

import (
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"remora/store"
)

// These names and the types below are in running workflows' histories, as is the
// order of workLoop's commands: a change needs workflow.GetVersion.
const (
	workWorkflow   = "work"
	wakeSignal     = "wake" // its value is how long from now
	handleActivity = "handle"
	locateActivity = "locate"
	nudgeActivity  = "nudge"

	choresQueue = "remora-chores" // the workflows, and all work but conversations
	runsQueue   = "remora-runs"
	mediaQueue  = "remora-media"
	ownPrefix   = "remora-worker-"
)

const (
	// takeover is how long a worker may be silent before its work goes to another.
	takeover = 6 * time.Second
	// stickyWait is how long a workflow's next decision waits for the worker that has it cached.
	stickyWait = 2 * time.Second
	// Temporal wants a limit on every activity. One that reaches it is called again.
	longestCall = 30 * 24 * time.Hour
	// mostRounds keeps a history short, since a worker that takes it over replays it.
	mostRounds = 50
)

func ownQueue(worker string) string { return ownPrefix + worker }

func workflowID(work store.Work) string {
	return "remora/" + string(work.Kind) + "/" + string(work.Chat) + "/" + work.Key
}

// handleInput is the input of the handle activity.
type handleInput struct {
	store.Work
	// Lost names a worker that did not answer on its own queue.
	Lost string `json:",omitempty"`
}

// handleResult is its result. Times are relative, so that the machines' clocks need not agree.
type handleResult struct {
	Due   bool          `json:",omitempty"`
	After time.Duration `json:",omitempty"`
	// Queue, if set, is where the work goes on.
	Queue string `json:",omitempty"`
}

// workState is a workflow's whole state, and its input.
type workState struct {
	Order handleInput
	Due   time.Time `json:",omitzero"`
	Queue string    `json:",omitempty"`
}

// workLoop is the workflow of one piece of work. It calls the handler whenever that is
// due, never twice at once, and ends when it is due no more.
func workLoop(ctx workflow.Context, s workState) error {
	wakes, nudges := workflow.GetSignalChannel(ctx, wakeSignal), workflow.NewBufferedChannel(ctx, 1)
	workflow.Go(ctx, func(ctx workflow.Context) {
		for nudges.Receive(ctx, nil) {
			nudgeWorker(ctx, s.Order.Work)
		}
	})
	for round := 0; ctx.Err() == nil; round++ {
		for after := time.Duration(0); wakes.ReceiveAsync(&after); {
			s.wake(ctx, after)
			s.leaveMediaQueue()
		}
		switch wait := s.Due.Sub(workflow.Now(ctx)); {
		case s.Due.IsZero():
			return nil
		case round >= mostRounds || workflow.GetInfo(ctx).GetContinueAsNewSuggested():
			return workflow.NewContinueAsNewError(ctx, workWorkflow, s)
		case wait > 0:
			var after time.Duration
			sleep, stopTimer := workflow.WithCancel(ctx)
			woken, _ := wakes.ReceiveWithTimeout(sleep, wait, &after)
			stopTimer()
			if woken {
				s.wake(ctx, after)
				continue
			}
		}
		s.call(ctx, wakes, nudges)
	}
	return ctx.Err()
}

func (s *workState) wake(ctx workflow.Context, after time.Duration) {
	if at := workflow.Now(ctx).Add(max(after, 0)); s.Due.IsZero() || at.Before(s.Due) {
		s.Due = at
	}
}

// leaveMediaQueue has any worker see to a wake first, since a stop must not wait in line for an encoder.
func (s *workState) leaveMediaQueue() {
	if s.Queue == mediaQueue {
		s.Queue = ""
	}
}

// call runs the handler once, passing on the wakes that come meanwhile.
func (s *workState) call(ctx workflow.Context, wakes workflow.ReceiveChannel, nudges workflow.SendChannel) {
	options := callOptions(s.Order.Kind, s.Queue)
	callCtx, withdraw := workflow.WithCancel(workflow.WithActivityOptions(ctx, options))
	call := workflow.ExecuteActivity(callCtx, handleActivity, s.Order)
	s.Due = time.Time{}
	events := workflow.NewSelector(ctx).AddFuture(call, func(workflow.Future) {})
	events.AddReceive(wakes, func(workflow.ReceiveChannel, bool) {
		var after time.Duration
		wakes.Receive(ctx, &after)
		s.wake(ctx, after)
		if after <= 0 && !ignoresNudges(s.Order.Kind) {
			nudges.SendAsync(nil)
		}
		if s.Queue == mediaQueue {
			withdraw() // A call that has begun ignores this.
		}
	})
	for !call.IsReady() {
		events.Select(ctx)
	}
	var out handleResult
	s.Order.Lost = ""
	if err := call.Get(ctx, &out); err != nil {
		out = handleResult{Due: true}
		if worker, own := strings.CutPrefix(s.Queue, ownPrefix); own {
			s.Order.Lost = worker
		}
	}
	s.Queue = out.Queue
	if !s.Due.IsZero() {
		s.leaveMediaQueue()
	}
	if out.Due {
		s.wake(ctx, out.After)
	}
}

func callOptions(kind store.Kind, queue string) workflow.ActivityOptions {
	options := workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: longestCall, HeartbeatTimeout: takeover, WaitForCancellation: true,
		// A silent worker's call is retried at once; a failed one names its own pause.
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, BackoffCoefficient: 1},
	}
	switch {
	case queue == "":
		options.TaskQueue = homeQueue(kind)
	case strings.HasPrefix(queue, ownPrefix):
		// Nobody else takes that queue's tasks.
		options.ScheduleToStartTimeout, options.RetryPolicy.NonRetryableErrorTypes = takeover, []string{"TemporalTimeout:Heartbeat"}
	}
	return options
}

func homeQueue(kind store.Kind) string {
	if kind == store.KindAdvance {
		return runsQueue
	}
	return choresQueue
}

// ignoresNudges spares the cost of a nudge where it is known to be of no use.
func ignoresNudges(kind store.Kind) bool { return kind == store.KindDeliver || kind == store.KindPanel }

// nudgeWorker reaches the running handler through its worker's own queue. If that
// fails, the handler is still called again when it returns.
func nudgeWorker(ctx workflow.Context, work store.Work) {
	once := &temporal.RetryPolicy{MaximumAttempts: 1}
	var worker string
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: takeover / 2, RetryPolicy: once})
	if workflow.ExecuteLocalActivity(ctx, locateActivity, work).Get(ctx, &worker) != nil || worker == "" {
		return
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{TaskQueue: ownQueue(worker), ScheduleToCloseTimeout: takeover / 2, RetryPolicy: once})
	_ = workflow.ExecuteActivity(ctx, nudgeActivity, work).Get(ctx, nil)
}
