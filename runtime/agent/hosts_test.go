package agent_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"remora/approvals"
	"remora/runtime/engine"
	"remora/runtime/scheduler"
	"remora/store"
	"remora/test/kit/rig"
)

// hosted gives each advance the Host that host returns.
func hosted(host func() scheduler.Host) func(*engine.Engine) {
	return func(c *engine.Engine) {
		c.Handlers[store.KindAdvance] = func(ctx context.Context, work store.Work, nudge <-chan struct{}) (time.Time, error) {
			return c.Agent.Advance(scheduler.WithHost(ctx, host()), work, nudge)
		}
	}
}

func TestARunHandedOverAtEveryStepLosesAndRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, advances := &effects{}, 0
		r := rig.New(t, e.wire, hosted(func() scheduler.Host {
			advances++
			steps := 0
			return scheduler.Host{Keeps: func(context.Context, string) (bool, error) {
				steps++
				return steps == 1, nil
			}}
		}))
		r.Model.Script(rig.Calls(act("a", approvals.None, 2), act("b", approvals.None, 1), act("c", approvals.Low, 1), act("d", approvals.Low, 1)), rig.Says("all done"))
		r.Say("go")
		r.Await("all done")
		want(t, e.String(), "a b c d")
		want(t, len(r.Model.Requests()), 2)
		want(t, advances >= 5, true)
	})
}

func TestAFailureThatTheProcessSurvivedIsNoCrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t, hosted(func() scheduler.Host {
			host := scheduler.HostOf(context.Background())
			host.Survived = true
			return host
		}))
		crashed(r, 3)
		r.Await("re: poison")
	})
}
