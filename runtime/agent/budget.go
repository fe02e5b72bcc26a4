package agent

import (
	"time"

	"remora/internal/chat"
	"remora/runtime/agent/history"
	"remora/runtime/billing"
	"remora/runtime/present"
	"remora/store"
)

// checkBudget counts the run's next model call against its request's allowance, in the commit that comes before the call anyway.
// If that is used up, the run is held as it stands. It reports whether there may be more to settle.
func (s *state) checkBudget() bool {
	run := s.Run
	switch {
	case run.Direct || run.Counted > run.Steps:
		return false
	case run.Speaks() && run.Steps > 0 && s.answerPause():
		return true
	case len(run.Calls) > 0:
		return false
	}
	switch pause := billing.TakeCall(s.tx, run, s.At, s.presenter.Sign); {
	case pause == nil:
		run.Counted, run.Held = run.Steps+1, time.Time{}
	case pause.Until.After(time.Now()):
		run.Held = pause.Until
	default:
		s.fail(present.Unanswered, "")
		return true
	}
	return false
}

// answerPause lets a message that was typed under Continue answer it, and reports whether one did.
func (s *state) answerPause() bool {
	run := s.Run
	tree, _ := store.TreeUsage.Get(s.tx, run.Account())
	if tree.Pause == nil {
		return false
	}
	for _, entry := range s.queue() {
		event := entry.Value
		if event.Kind != store.EventRequest || event.Acknowledged || event.Request.Terms.Origin == store.FromSchedule || !event.Received.After(tree.Pause.Since) {
			continue
		}
		event.Acknowledged = true
		store.Events.Put(s.tx, s.name, entry.Seq, event)
		switch {
		case !steers(run, event):
			s.emit(present.Acknowledged{At: event.At, As: present.QueuedBehindCard})
			continue
		case s.presenter.MeansContinue(requestText(event.Request)):
			store.Events.Delete(s.tx, s.name, entry.Seq)
			billing.Renew(s.tx, run.Account(), billing.AllRuns)
		default:
			s.recallChildren()
			billing.Renew(s.tx, run.Account(), func(other *store.Run) bool { return other.Job() != nil })
		}
		return true
	}
	return false
}

// recallChildren stops the held sub-agents and takes what they had done, so that the model hears a message now.
func (s *state) recallChildren() {
	run := s.Run
	if len(run.Calls) == 0 {
		s.steer()
	}
	for i := range run.Calls {
		call := &run.Calls[i]
		result := "Interrupted: the user wrote a message instead of letting the work continue. Follow it."
		if call.State == store.CallWaiting && len(call.Wait.Child) > 0 {
			for _, child := range call.Wait.Child {
				s.tx.Post(child, store.Event{Kind: store.EventStop, From: run.Starter})
				result += history.Recap(s.tx, child)
			}
		} else if call.State != store.CallNew {
			continue
		}
		s.finishCall(call, chat.StepDenied, result)
	}
}
