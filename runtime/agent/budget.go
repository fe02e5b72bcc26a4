package agent

import (
	"strings"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/billing"
	"remora/store"
)

// heedBudget takes the run's next model call from those of its request, in the commit that comes before the call anyway.
// With none left the run is held as it stands. It reports whether there may be more to settle.
func (t *turn) heedBudget(tx *store.Tx) bool {
	run := t.conv.Run
	switch {
	case run.Direct || run.Counted > run.Steps:
		return false
	case speaks(run) && run.Steps > 0 && t.answerPause(tx):
		return true
	case len(run.Calls) > 0:
		return false
	}
	switch pause := billing.TakeCall(tx, run, t.conv.At, t.signed); {
	case pause == nil:
		run.Counted, run.Held = run.Steps+1, time.Time{}
	case pause.Until.After(time.Now()):
		run.Held = pause.Until
	default:
		t.end(tx, t.reason(locales.New("workflow.expired")), true)
		return true
	}
	return false
}

// answerPause lets a message that was typed under Continue answer it, and reports whether one did.
func (t *turn) answerPause(tx *store.Tx) bool {
	run := t.conv.Run
	tree, _ := store.TreeUsage.Get(tx, run.Account())
	if tree.Pause == nil {
		return false
	}
	for _, entry := range store.Events.After(tx, t.name, 0, 0) {
		event := entry.Value
		if event.Kind != store.EventRequest || event.Heeded || event.Request.Terms.Origin == store.FromSchedule || !event.Received.After(tree.Pause.Since) {
			continue
		}
		event.Heeded = true
		store.Events.Put(tx, t.name, entry.Seq, event)
		switch {
		case !t.steers(event):
			t.reply(tx, event, "run.queued")
			continue
		case t.saysContinue(requestText(event.Request)):
			store.Events.Delete(tx, t.name, entry.Seq)
			billing.Renew(tx, run.Account(), billing.AllRuns)
		default:
			t.recallChildren(tx)
			billing.Renew(tx, run.Account(), func(other *store.Run) bool { return other.Job() != nil })
		}
		return true
	}
	return false
}

func (t *turn) saysContinue(text string) bool {
	text, label := strings.Trim(text, " .!。"), locales.New("button.continue")
	return strings.EqualFold(text, label.Plain(t.settings.Language)) || strings.EqualFold(text, label.Plain(locales.English))
}

// recallChildren stops the held sub-agents and takes what they had done, so that the model hears a message now.
func (t *turn) recallChildren(tx *store.Tx) {
	run := t.conv.Run
	if len(run.Calls) == 0 {
		t.steer(tx)
	}
	for i := range run.Calls {
		call, result := &run.Calls[i], "Interrupted: the user wrote a message instead of letting the work continue. Follow it."
		if call.State == store.CallWaiting && len(call.Wait.Child) > 0 {
			for _, child := range call.Wait.Child {
				tx.Post(child, store.Event{Kind: store.EventStop, From: run.Starter})
				result += workSoFar(tx, child)
			}
		} else if call.State != store.CallNew {
			continue
		}
		t.finishCall(tx, call, chat.StepDenied, result)
	}
}
