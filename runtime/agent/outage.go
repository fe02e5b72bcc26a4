package agent

import (
	"cmp"
	"time"

	"remora/internal/chat"
	"remora/runtime/present"
	"remora/store"
)

// waitsForModel reports whether a run's next question to the model has been put off.
func waitsForModel(run *store.Run) bool { return run.Outage != nil && run.Outage.Pending() }

// waitForModel saves a wait in place of the reply, and reports false once the outage has lasted too long.
func (r *modelResult) waitForModel(s *state) bool {
	run := s.Run
	run.Outage = cmp.Or(run.Outage, &store.Outage{})
	if !run.Outage.Fail(r.began, r.down.RetryAfter) {
		return false
	}
	s.log.Warn("the model will be asked again", "chat", s.tx.Chat(), "at", run.Outage.Until, "error", r.down)
	run.Outage.Draft, run.Outage.Chosen = r.draft, r.chosen
	if r.hosted != "" && ancestorMayLeave(s.tx, run) {
		run.MayLeave, run.Outage.Until = true, time.Now()
	} else if run.Outage.Tell() {
		if r.hosted != "" && run.Speaks() {
			run.Outage.Offer = &store.Wait{Token: chat.NewToken(), Since: time.Now()}
		}
		s.emit(present.OutageLasts{Failure: r.down, Hosted: r.hosted, Owners: r.owners})
	}
	return true
}

// ancestorMayLeave reports whether an owner has let a hosted model take over a run above this one.
func ancestorMayLeave(tx *store.Tx, run *store.Run) bool {
	parent := run.Terms.Parent
	if parent == nil {
		return false
	}
	above, _ := store.Conversations.Get(tx, parent.Conversation)
	return above.Run != nil && above.Run.ID == parent.Run && (above.Run.MayLeave || ancestorMayLeave(tx, above.Run))
}

// duringOutage acts on what people do while the run waits for its model, and reports whether an edit has gone ahead of it.
func (s *state) duringOutage() bool {
	run, before := s.Run, store.History.Last(s.tx, s.name)
	// What they say goes with the next try, and starts the outage's time limit afresh.
	s.steer()
	if store.History.Last(s.tx, s.name) > before {
		run.Outage.Waited = 0
	}
	if run.Outage.Chosen != s.settings.Model {
		run.Outage.Chosen, run.Outage.Until = s.settings.Model, time.Now()
	}
	for _, entry := range s.queue() {
		if isButtonEdit(entry.Value) {
			s.Overtaken, s.Run = run, nil
			s.take(entry)
			return true
		}
	}
	return false
}
