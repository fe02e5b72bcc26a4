package agent

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/runtime/model"
	"remora/store"
)

// passing returns the model's failure if a later try may succeed.
func passing(err error) *model.Error {
	if failure, ok := errors.AsType[*model.Error](err); ok && failure.Passing() {
		return failure
	}
	return nil
}

// waitsForModel reports whether a run's next question to the model has been put off.
func waitsForModel(run *store.Run) bool { return run.Outage != nil && run.Outage.Pending() }

// waitForModel saves a wait in place of the reply, and reports false once the outage has lasted too long.
func (th *thinker) waitForModel(tx *store.Tx, failure *model.Error) bool {
	t, run := th.turn, th.turn.conv.Run
	run.Outage = cmp.Or(run.Outage, &store.Outage{})
	if !run.Outage.Fail(th.began, failure.RetryAfter) {
		return false
	}
	t.Log.Warn("the model will be asked again", "chat", t.chat, "at", run.Outage.Until, "error", failure)
	run.Outage.Draft, run.Outage.Chosen = th.draft, th.chosen
	if th.hosted != "" && ancestorMayLeave(tx, run) {
		run.MayLeave, run.Outage.Until = true, time.Now()
	} else if run.Outage.Tell() {
		t.tellOfOutage(tx, failure, th.hosted, th.owners)
	}
	return true
}

// heedDuringOutage acts on what people do while the run waits, and reports whether another run has begun.
func (t *turn) heedDuringOutage(tx *store.Tx) bool {
	run, before := t.conv.Run, store.History.Last(tx, t.name)
	// What they say goes with the next try, and gets the whole patience.
	t.steer(tx)
	if store.History.Last(tx, t.name) > before {
		run.Outage.Waited = 0
	}
	if run.Outage.Chosen != t.settings.Model {
		run.Outage.Chosen, run.Outage.Until = t.settings.Model, time.Now()
	}
	queue := store.Events.After(tx, t.name, 0, 0)
	i := slices.IndexFunc(queue, func(e store.Entry[store.Event]) bool { return isTapped(e.Value) })
	if i >= 0 {
		t.conv.Passed, t.conv.Run = run, nil
		t.take(tx, queue[i])
	}
	return i >= 0
}

// resumePassed goes back to the run that a tapped edit has passed, if there is one.
func (t *turn) resumePassed(tx *store.Tx) {
	run := t.conv.Passed
	if run == nil {
		return
	}
	t.conv.Run, t.conv.Passed = run, nil
	if !run.Stopping {
		note := transcript.Part{Text: "[The user has that edit. Their earlier request is still open:]\n" + run.Request, Context: true}
		store.History.Append(tx, t.name, transcript.Message{Role: transcript.User, Parts: []transcript.Part{note}})
	}
}

// outageNotice says why the answer is late.
func outageNotice(failure *model.Error) locales.Text {
	if failure.RetryAfter >= 2*time.Minute {
		return locales.New("outage.long_wait").With("Minutes", minutes(failure.RetryAfter))
	}
	return locales.New("outage." + string(failure.Fault))
}

func minutes(d time.Duration) string { return strconv.Itoa(int(d.Round(time.Minute).Minutes())) }

func ancestorMayLeave(tx *store.Tx, run *store.Run) bool {
	for parent := run.Terms.Parent; parent != nil; parent = run.Terms.Parent {
		conv, _ := store.Conversations.Get(tx, parent.Conversation)
		run = conv.Run
		if run == nil || run.ID != parent.Run {
			return false
		} else if run.MayLeave {
			return true
		}
	}
	return false
}

// announcesOutage is false for background work and for programs, for which nobody waits in the chat.
func announcesOutage(run *store.Run) bool {
	return speaks(run) || run.Terms.Origin == store.FromParent && run.Job() == nil && run.Terms.Caller == ""
}

// showOutage draws the notice, which a request and its sub-agents share.
func (t *turn) showOutage(tx *store.Tx, text string, buttons [][]chat.Button) {
	if run := t.conv.Run; announcesOutage(run) {
		tx.Show(t.conv.At, "outage-"+run.Root(), chat.Outgoing{Text: text, Buttons: buttons})
	}
}

// tellOfOutage gives the one notice. Hosted, if set, is the model that the owners may let take over.
func (t *turn) tellOfOutage(tx *store.Tx, failure *model.Error, hosted string, owners []chat.User) {
	run, lang := t.conv.Run, t.settings.Language
	text := outageNotice(failure).Markdown(lang)
	menu := store.Menu{Conversation: t.name, At: t.conv.At, User: run.Starter.ID}
	if !speaks(run) {
		menu.Conversation = t.conv.At.Conversation()
	}
	buttons := tx.Offer(chat.NewToken(), menu, []store.Option{t.option("button.stop", store.ActionStop, run.Root(), chat.Danger)})
	if hosted != "" && speaks(run) {
		offer := &store.Wait{Token: chat.NewToken(), Since: time.Now()}
		run.Outage.Offer = offer
		menu.User, menu.Once, menu.ShownIn = "", true, []chat.ID{t.chat}
		question := locales.New("outage.offer").Code("Model", hosted).Markdown(lang)
		places, headed := t.forOwners(owners, &menu, question)
		allow := tx.Offer(offer.Token, menu, []store.Option{t.option("outage.use_hosted", store.ActionAnswer, approve, "")})
		if run.Starter.Role == chat.Owner {
			text, buttons = text+"\n\n"+question, slices.Concat(allow, buttons)
		} else {
			for _, at := range places {
				t.openCard(tx, offer, store.Card{At: at, Text: headed}, allow)
			}
		}
	}
	t.showOutage(tx, text, buttons)
}

// allowHosted takes an owner's press on the offer, and reports whether the event was that.
func (t *turn) allowHosted(tx *store.Tx, event store.Event) bool {
	run := cmp.Or(t.conv.Passed, t.conv.Run)
	if run.Outage == nil || run.Outage.Offer == nil || run.Outage.Offer.Token != event.Wait {
		return false
	}
	t.closeCards(tx, run.Outage.Offer, locales.New("card.approved").With("Name", event.From.Name))
	run.MayLeave, run.Outage.Offer, run.Outage.Until = true, nil, time.Now()
	return true
}

// endOutage takes the buttons off the notice, if there was one, and says how the wait ended.
func (t *turn) endOutage(tx *store.Tx, status string) {
	run := t.conv.Run
	if run.Outage == nil {
		return
	}
	if run.Outage.Offer != nil {
		t.closeCards(tx, run.Outage.Offer, locales.New("outage.offer_closed"))
	}
	if run.Outage.Told {
		t.showOutage(tx, locales.New(status).Markdown(t.settings.Language), nil)
	}
	run.Outage = nil
}
