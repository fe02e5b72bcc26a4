package inbox

import (
	"slices"
	"time"

	"remora/internal/chat"
	"remora/store"
)

const (
	// DoubleClick is how far apart a double click's halves may arrive. Nobody reads a redrawn message in less.
	DoubleClick = 800 * time.Millisecond
	// slowRedraw is how long after a press a redraw is still taken to be its result.
	slowRedraw = 5 * time.Second
)

// clickKeys name, in store.Seen, a person's last press on a message, on one drawing of it, and on one button.
func (p buttonPress) clickKeys() [3]string {
	message := "click/" + string(p.From.ID) + "/" + string(p.At.InitialID()) + "/" + p.Ref
	return [3]string{message, message + "/" + p.menuID, message + "/" + p.Button}
}

func (p buttonPress) noteClick() {
	for _, key := range p.clickKeys() {
		store.Seen.Put(p.tx, key, p.When)
	}
}

// isSecondClick reports whether a press closely follows another, on the same button or on one that has
// taken its place. A press on a different button of the same drawing is meant, since the finger had to move.
func (p buttonPress) isSecondClick() bool {
	var last [3]time.Time
	for i, key := range p.clickKeys() {
		last[i], _ = store.Seen.Get(p.tx, key)
	}
	onMessage, onMenu, onButton := last[0], last[1], last[2]
	follows := func(earlier time.Time) bool { return p.When.Sub(earlier).Abs() < DoubleClick }
	if onMessage.Equal(onMenu) || p.Ref == "" {
		return follows(onButton)
	}
	return follows(onMessage) || follows(p.menu.Drawn) && p.menu.Drawn.Sub(onMessage) < slowRedraw
}

// stillAtWork reports whether what the button's last press began still waits or runs.
func (p buttonPress) stillAtWork() bool {
	work, conv := p.menu.Started[p.index], p.menu.Conversation
	if work == "" {
		return false
	}
	record, _ := store.Conversations.Get(p.tx, conv)
	return record.Run != nil && record.Run.ID == work ||
		slices.ContainsFunc(queueOf(p.tx, conv), func(e queued) bool { return e.Value.ID == work }) ||
		slices.ContainsFunc(store.Events.After(p.tx, conv, 0, 0), func(e store.Entry[store.Event]) bool {
			return e.Value.Request != nil && e.Value.Request.RunID == work
		})
}

// closeLeftover reports whether the press is on the Stop of work that has ended. A card whose posting was never
// confirmed may be in the chat twice, and only a press tells which message the other copy is. That copy is then brought up to date.
func (p buttonPress) closeLeftover() bool {
	stops := func(c store.Choice) bool { return c.Action == store.ActionStop || c.Action == store.ActionStopFetch }
	if len(p.menu.Choices) > 0 && !slices.ContainsFunc(p.menu.Choices, stops) {
		return false
	}
	for _, row := range store.Panels.All(p.tx) {
		panel := row.Value
		if panel.Stop != p.Button || slices.ContainsFunc(slices.Concat(panel.Message.Buttons...), func(b chat.Button) bool { return b.Style == chat.Danger }) {
			continue
		}
		if p.Ref != "" && p.Ref != panel.Ref {
			p.tx.Send(panel.To, chat.Outgoing{Edit: p.Ref, Text: panel.Message.Text})
		}
		return true
	}
	return false
}
