package agent

import (
	"cmp"
	"slices"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

// acknowledge answers a request that has to wait its turn, and reports whether it did.
func (t *turn) acknowledge(tx *store.Tx, event store.Event) bool {
	run := t.conv.Run
	since, _ := asked(run)
	switch {
	case isTapped(event):
		event.Request.RunID = cmp.Or(event.Request.RunID, chat.NewToken())
		t.drawWaiting(tx, event, true)
	case !since.IsZero():
		// A card may stay open for a day, and silence would look like a fault.
		t.reply(tx, event, "run.queued")
	case run.Outage != nil && run.Outage.Told:
		t.reply(tx, event, "outage.queued")
	default:
		return false
	}
	return true
}

// isTapped reports whether an event is an edit made by a button, which needs no model.
func isTapped(event store.Event) bool {
	return event.Kind == store.EventRequest && event.Request.Terms.Origin == store.FromButton && len(event.Request.Calls) > 0
}

// drawWaiting shows a tapped edit that has not begun. The card becomes that of its run.
func (t *turn) drawWaiting(tx *store.Tx, event store.Event, active bool) {
	run := &store.Run{ID: event.Request.RunID, Starter: event.From, Started: event.Received}
	state, status := chat.StepRunning, "run.in_line"
	if !active {
		state, status = chat.StepDenied, "run.stopped"
	}
	for _, call := range event.Request.Calls {
		step := chat.Step{ID: run.ID, Tool: call.Name, Args: chat.Summarize(t.Gate.Mask(t.chat, call.Args)), State: state}
		step.Result = locales.New(status).Plain(t.settings.Language)
		run.Card = append(run.Card, step)
	}
	t.drawCard(tx, run, active)
}

// withdraw drops the requests that have not begun and that match, and counts them.
func (t *turn) withdraw(tx *store.Tx, queue []store.Entry[store.Event], matches func(store.Event) bool) (dropped int) {
	for _, entry := range queue {
		// An earlier stop in the same queue may have taken it already.
		event, _ := store.Events.Get(tx, t.name, entry.Seq)
		if event.Kind != store.EventRequest || !matches(event) {
			continue
		}
		store.Events.Delete(tx, t.name, entry.Seq)
		dropped++
		if event.Request.Terms.Origin == store.FromButton && event.Request.RunID != "" {
			t.drawWaiting(tx, event, false)
		}
	}
	return dropped
}

// madeBy matches a person's own requests, but not those of their schedules.
func madeBy(user chat.User) func(store.Event) bool {
	return func(e store.Event) bool { return e.From.ID == user.ID && e.Request.Terms.Origin != store.FromSchedule }
}

// stoppedNotice says that the run has stopped, and what became of the requests behind it.
func (t *turn) stoppedNotice(tx *store.Tx) locales.Text {
	waiting := slices.DeleteFunc(store.Events.After(tx, t.name, 0, 0), func(e store.Entry[store.Event]) bool {
		return e.Value.Kind != store.EventRequest || !e.Value.Received.Before(t.conv.Run.StoppedAt)
	})
	switch dropped := t.conv.Run.Dropped; {
	case dropped > 0:
		return locales.New("run.stopped_dropped").Count(dropped)
	case len(waiting) > 0:
		return locales.New("run.stopped_more").Count(len(waiting))
	}
	return locales.New("run.stopped")
}
