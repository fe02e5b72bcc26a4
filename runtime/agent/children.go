package agent

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/internal/chat"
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
		Kind: store.EventProgress, Wait: parent.Wait, Changed: run.Changed, Asked: asked(run),
		Answer: strings.TrimSpace(fmt.Sprintf("%d. %s %s", run.Folded+len(run.Card), step.Tool, step.Args)),
	}
	if state := fmt.Sprint(event.Answer, event.Changed, event.Asked.UnixNano()); state != t.reported {
		t.reported = state
		tx.Post(parent.Conversation, event)
	}
}

// asked returns when a card of this run or a descendant opened, or zero if none is open.
func asked(run *store.Run) time.Time {
	for _, call := range run.Calls {
		switch {
		case !parked(call):
		case len(call.Wait.Cards) > 0:
			return call.Wait.Since
		case !call.Wait.ChildAsked.IsZero():
			return call.Wait.ChildAsked
		}
	}
	return time.Time{}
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
	run.Calls[i].Wait.ChildAsked = event.Asked
	state := chat.StepRunning
	if !event.Asked.IsZero() {
		state = chat.StepWaiting
	}
	t.showStep(&run.Calls[i], state, event.Answer)
}

// guideChild passes a message on to a sub-agent whose card it was typed under.
func (t *turn) guideChild(tx *store.Tx, event store.Event) {
	for _, call := range t.conv.Run.Calls {
		if parked(call) && !call.Wait.ChildAsked.IsZero() && event.Received.After(call.Wait.ChildAsked) {
			call.Wait.ChildAsked = time.Time{}
			event.Kind = store.EventGuidance
			for _, child := range call.Wait.Child {
				tx.Post(child, event)
			}
		}
	}
}

// heedGuidance takes a message from guideChild. Unlike a request, it never starts a run.
func (t *turn) heedGuidance(tx *store.Tx, event store.Event) {
	if event.Kind = store.EventRequest; t.steers(event) && !t.guide(tx, event) {
		event.Kind = store.EventNote
		store.Events.Append(tx, t.name, event)
	}
}
