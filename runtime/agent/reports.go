package agent

import (
	"fmt"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/runtime/background"
	"remora/runtime/billing"
	"remora/store"
)

// reportProgress tells a sub-agent's parent, or the background work that the run is part of, what is new.
func (s *state) reportProgress() {
	run := s.Run
	isNew := func(progress ...any) bool {
		before := s.reported
		s.reported = fmt.Sprint(progress...)
		return s.reported != before
	}
	switch {
	case run.IsSubAgent() && len(run.Card) > 0:
		event := store.Event{
			Kind: store.EventProgress, Wait: run.Terms.Parent.Wait, Changed: run.Changed,
			Answer: s.presenter.Latest(),
		}
		event.Asked, event.Question = asked(run)
		if isNew(event.Answer, event.Changed, event.Asked.UnixNano()) {
			s.tx.Post(run.Terms.Parent.Conversation, event)
		}
	case !run.IsSubAgent() && run.Job() != nil:
		if isNew(store.History.Last(s.tx, s.name), run.Folded+len(run.Card), run.HasCardOpen()) {
			s.background.Changed(s.tx, run.Job().ID)
		}
	}
}

// reportEnd gives a sub-agent's report to its parent, or wakes the background work that the run is part of.
// Any other run closes its account, unless work that it started still spends from it.
func (s *state) reportEnd(report string, failed bool) {
	switch run, parent := s.Run, s.Run.Terms.Parent; {
	case run.IsSubAgent():
		s.tx.Post(parent.Conversation, store.Event{
			Kind: store.EventAnswer, Wait: parent.Wait, Answer: report, Failed: failed,
			Changed: run.Changed, Usage: run.Usage, Outside: s.Outside,
		})
	case run.Job() != nil:
		s.background.Changed(s.tx, run.Job().ID)
	case parent == nil && !slices.ContainsFunc(s.background.Underway(s.tx), func(w background.Work) bool { return w.Account == run.ID }):
		billing.Close(s.tx, run)
	}
}

// saveSummary keeps what remains of a run, unless it was a plain answer to a message.
func (s *state) saveSummary(report string, failed bool) {
	run := s.Run
	if s.Undoable = ""; run.Changed {
		s.Undoable = run.ID
	}
	if len(run.Card) == 0 && run.Terms.Origin == store.FromMessage {
		return
	}
	var files []string
	for _, file := range run.Products {
		files = append(files, file.Source)
	}
	store.Runs.Put(s.tx, run.ID, store.RunSummary{
		Conversation: s.name, Starter: run.Starter, Started: run.Started, Ended: time.Now(),
		Stopped: run.Stopping, Denied: len(run.Card) > 0 && run.Card[len(run.Card)-1].State == chat.StepDenied, Files: files,
		Terms: run.Terms, Usage: run.Usage, Report: report, Failed: failed, Changed: run.Changed,
		Closing: run.Closing, At: s.At,
	})
}
