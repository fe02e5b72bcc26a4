package media

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"strconv"
	"time"

	"remora/internal/sandbox"
	"remora/locales"
)

// lightLane bounds the probes, previews and small pictures in flight.
var lightLane = make(chan struct{}, max(2, runtime.GOMAXPROCS(0)))

// queue has one person's programs wait for their share of the cores and the memory.
type queue struct {
	sandbox  *sandbox.Sandbox
	person   string
	progress func(locales.Text)
}

func (j *Job) queue() queue { return queue{j.Sandbox, cmp.Or(j.For, j.Workspace.Dir()), j.Progress} }

func (q queue) report(line locales.Text) {
	if q.progress != nil {
		q.progress(line)
	}
}

// run runs a program when its turn comes, and from the start again if it had to give up its memory.
func (q queue) run(ctx context.Context, c command, program sandbox.Command) (exit int, err error) {
	for {
		if exit, err = q.attempt(ctx, c, program); !errors.Is(err, sandbox.ErrDisplaced) {
			return exit, err
		}
	}
}

func (q queue) attempt(ctx context.Context, c command, program sandbox.Command) (exit int, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	release, err := q.admit(ctx, c, func() { cancel(sandbox.ErrDisplaced) })
	if err != nil {
		return 0, err
	}
	defer release()
	if m, ok := c.stdout.(*progressMeter); ok {
		*m = progressMeter{total: m.total, report: m.report, began: time.Now()}
	}
	program.Timeout = lightTimeout
	if !c.heavy {
		return q.sandbox.Run(ctx, program)
	}
	share := sandbox.Share{Cores: cores()}
	program.Timeout = heavyTimeout
	if c.estimate <= sandbox.ShortJob {
		share.YieldAfter = sandbox.ShortJob
	}
	return q.sandbox.RunShared(ctx, program, share)
}

// admit waits for the command's turn.
func (q queue) admit(ctx context.Context, c command, displace func()) (release func(), err error) {
	if !c.heavy && c.memory <= lightMemory {
		select {
		case lightLane <- struct{}{}:
			return func() { <-lightLane }, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	cost := sandbox.Cost{Memory: c.memory, For: q.person}
	if c.heavy {
		cost.Slots, cost.Time, cost.Displace = 1, c.estimate, displace
	}
	waited := false
	release, err = q.sandbox.Budget.Acquire(ctx, cost, func(place int) {
		waited = true
		q.report(locales.New("media.queued").With("Place", strconv.Itoa(place)))
	})
	if waited && err == nil {
		q.report(locales.New("media.started"))
	}
	return release, err
}
