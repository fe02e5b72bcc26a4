package agent

import (
	"fmt"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/store"
)

// wakeWorkflow has a node's workflow look at it again: when its run has ended, or shows something new.
func (t *turn) wakeWorkflow(tx *store.Tx, ended bool) {
	run := t.conv.Run
	if run.Job() == nil || run.Terms.Parent.Wait != "" {
		return
	}
	if state := fmt.Sprint(store.History.Last(tx, t.name), run.Folded+len(run.Card), slices.ContainsFunc(run.Card, func(s chat.Step) bool { return s.State == chat.StepWaiting })); ended || state != t.reported {
		t.reported = state
		t.Background.Changed(tx, run.Job().ID)
	}
}

// reason is the report of a run that failed. That of background work is read by people.
func (t *turn) reason(notice locales.Text) string {
	if t.conv.Run.Job() != nil {
		return notice.Plain(t.settings.Language)
	}
	return notice.Error()
}

// signed says on a card which background work asks, since no step card stands above it.
func (t *turn) signed(text string) string {
	if job := t.conv.Run.Job(); job != nil {
		return locales.New("workflow.background").With("Title", job.Label).Markdown(t.settings.Language) + "\n\n" + text
	}
	return text
}

// stopBackground lets /stop reach the work that was started from this conversation, and reports whether there was any.
func (t *turn) stopBackground(tx *store.Tx, event store.Event) (stopped bool) {
	if event.Run != "" {
		return false
	}
	for _, w := range t.Background.Underway(tx) {
		if w.Conversation == t.name && controls(event.From, w.Starter) {
			t.Background.Cancel(tx, w.ID)
			stopped = true
		}
	}
	return stopped
}

// answerBackground gives a typed message to background work that has a question open in this conversation,
// and reports whether it did. An open approval takes only its buttons, since people chat on meanwhile.
func (t *turn) answerBackground(tx *store.Tx, entry store.Entry[store.Event]) bool {
	event := entry.Value
	if event.Heeded || event.Request.Terms.Origin != store.FromMessage {
		return false
	}
	if t.conv.Run != nil {
		if since, _ := asked(t.conv.Run); !since.IsZero() {
			return false
		}
	}
	for _, w := range t.Background.Underway(tx) {
		if w.Conversation != t.name || !controls(event.From, w.Starter) {
			continue
		}
		for _, node := range w.Running {
			if !awaitsAnswer(tx, node, event.Received) {
				continue
			}
			event.Kind = store.EventGuidance
			tx.Post(node, event)
			// This conversation hears it too, but has not seen the question.
			note := transcript.Part{Text: "[Said in answer to background work, which has had it:]", Context: true}
			event.Kind, event.Request.Parts = store.EventNote, slices.Insert(event.Request.Parts, 0, note)
			store.Events.Put(tx, t.name, entry.Seq, event)
			return true
		}
	}
	return false
}

// awaitsAnswer reports whether a node has had a question open since before a time, with no answer on its way.
func awaitsAnswer(tx *store.Tx, node chat.ConversationID, at time.Time) bool {
	conv, _ := store.Conversations.Get(tx, node)
	run := conv.Run
	if run == nil {
		return false
	}
	since, question := asked(run)
	return question && at.After(since) && !slices.ContainsFunc(store.Events.After(tx, node, 0, 0), func(e store.Entry[store.Event]) bool {
		return e.Value.Kind == store.EventGuidance || e.Value.Kind == store.EventAnswer
	})
}

// yieldWaits ends the waits that give way to a message, so that it is answered now.
func (t *turn) yieldWaits() {
	for i := range t.conv.Run.Calls {
		if call := &t.conv.Run.Calls[i]; call.State == store.CallWaiting && call.Wait.Yields {
			call.State = store.CallWoken
		}
	}
}
