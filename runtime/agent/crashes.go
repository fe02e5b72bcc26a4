package agent

import (
	"context"
	"sync"

	"remora/approvals"
	"remora/internal/chat"
	"remora/runtime/present"
	"remora/store"
)

// After this many crashes in a row a run retries alone, so that one more can be blamed on it.
const crashesBeforeQuarantine = 2

// crashQuarantine lets one such run go on at a time.
type crashQuarantine struct {
	once sync.Once
	slot chan struct{}
}

// recover deals with the steps that an earlier advance left running. If its process survived, that counts as no crash.
func (s *state) recover(survived bool) {
	run := s.Run
	if run.Busy && !survived {
		run.Interruptions++
	}
	for i := range run.Calls {
		call := &run.Calls[i]
		if call.State != store.CallStarted {
			continue
		}
		run.Changed = run.Changed || call.Risk != approvals.None.String()
		if call.Repeatable {
			call.State = store.CallCleared
			continue
		}
		s.finishCall(call, chat.StepFailed, "Interrupted by a restart: it may or may not have taken effect. Check before trying it again.")
		s.emit(present.OutcomeUnknown{Call: call})
	}
	if run.Interruptions > crashesBeforeQuarantine {
		s.log.Error("a run was set aside after repeated interruptions", "chat", s.tx.Chat(), "run", run.ID)
		s.abandonCalls(present.Abandoned)
		s.fail(present.SetAside, "")
	}
}

func (r *runner) needsQuarantine() bool {
	return r.alone == "" && r.state.Run.Interruptions >= crashesBeforeQuarantine
}

// enterQuarantine waits until the quarantine is free, or an event such as a stop has come.
func (r *runner) enterQuarantine(ctx context.Context) error {
	q := &r.agent.quarantine
	q.once.Do(func() { q.slot = make(chan struct{}, 1) })
	select {
	case q.slot <- struct{}{}:
		r.alone = r.state.Run.ID
	case <-r.nudge:
	case <-ctx.Done():
		return ctx.Err()
	}
	return r.save(ctx, nil)
}

func (r *runner) leaveQuarantine() {
	if r.alone != "" {
		r.alone = ""
		<-r.agent.quarantine.slot
	}
}
