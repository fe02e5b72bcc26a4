package agent

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/store"
)

// reportProgress tells a sub-agent's parent what it is doing, for the parent's step card.
func (t *turn) reportProgress(tx *store.Tx) {
	run := t.conv.Run
	parent := run.Terms.Parent
	if parent == nil || parent.Wait == "" || len(run.Card) == 0 {
		return
	}
	step := run.Card[len(run.Card)-1]
	event := store.Event{
		Kind: store.EventProgress, Wait: parent.Wait, Changed: run.Changed,
		Answer: strings.TrimSpace(fmt.Sprintf("%d. %s %s", run.Folded+len(run.Card), step.Tool, step.Args)),
	}
	event.Asked, event.Question = asked(run)
	if state := fmt.Sprint(event.Answer, event.Changed, event.Asked.UnixNano()); state != t.reported {
		t.reported = state
		tx.Post(parent.Conversation, event)
	}
}

// asked returns when a card of this run or a descendant opened, or zero if none is open.
func asked(run *store.Run) (since time.Time, question bool) {
	for _, call := range run.Calls {
		switch {
		case !parked(call):
		case len(call.Wait.Cards) > 0:
			return call.Wait.Since, call.State == store.CallWaiting
		case !call.Wait.ChildAsked.IsZero():
			return call.Wait.ChildAsked, call.Wait.ChildQuestion
		}
	}
	return time.Time{}, false
}

func (t *turn) heedProgress(event store.Event) {
	run := t.conv.Run
	if run == nil {
		return
	}
	i := slices.IndexFunc(run.Calls, func(c store.Call) bool { return parked(c) && c.Wait.Token == event.Wait })
	if i < 0 {
		return
	}
	run.Changed = run.Changed || event.Changed
	run.Calls[i].Wait.ChildAsked, run.Calls[i].Wait.ChildQuestion = event.Asked, event.Question
	state := chat.StepRunning
	if !event.Asked.IsZero() {
		state = chat.StepWaiting
	}
	t.showStep(&run.Calls[i], state, event.Answer)
}

// guideChild passes a message on to the sub-agents whose cards it was typed under, and reports
// whether there were any. It answers the first question or, with none, denies every approval.
func (t *turn) guideChild(tx *store.Tx, event store.Event) bool {
	var waits []*store.Wait
	for _, call := range t.conv.Run.Calls {
		if parked(call) && !call.Wait.ChildAsked.IsZero() && event.Received.After(call.Wait.ChildAsked) {
			waits = append(waits, call.Wait)
		}
	}
	if i := slices.IndexFunc(waits, func(w *store.Wait) bool { return w.ChildQuestion }); i >= 0 {
		waits = waits[i : i+1]
	}
	event.Kind = store.EventGuidance
	for _, wait := range waits {
		wait.ChildAsked = time.Time{}
		for _, child := range wait.Child {
			tx.Post(child, event)
		}
	}
	if len(waits) > 0 {
		// This run hears it too, but has not seen the card.
		note := transcript.Part{Text: "[Said in answer to a sub-agent, which has had it:]", Context: true}
		event.Request.Parts = slices.Insert(event.Request.Parts, 0, note)
	}
	return len(waits) > 0
}

// heedGuidance takes a message from guideChild. Unlike a request, it never starts a run.
func (t *turn) heedGuidance(tx *store.Tx, event store.Event) {
	event.Kind = store.EventRequest
	if !t.steers(event) {
		return
	}
	if _, used := t.guide(tx, event); !used {
		event.Kind = store.EventNote
		store.Events.Append(tx, t.name, event)
	}
}
