package billing

import (
	"context"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

// mostModelCalls is what a request shares with all its sub-agents and background work, until Continue.
const mostModelCalls = 200

const continueAction = "continue_request"

// TakeCall takes a run's next model call from its request's budget. With none left it returns the
// pause that all the request's runs wait in; the first to come asks the chat, with a text that it passes through sign.
func TakeCall(tx *store.Tx, run *store.Run, at chat.Address, sign func(string) string) *store.Pause {
	tree, _ := store.TreeUsage.Get(tx, run.Account())
	switch {
	case tree.Taken < mostModelCalls:
		tree.Taken++
	case tree.Pause == nil || tree.Pause.Until.Before(run.Started):
		lang, now := store.Settings.Get(tx).Language, time.Now()
		pause := &store.Pause{Menu: chat.NewToken(), Since: now, Until: now.Add(store.MenuLife)}
		pause.Card = store.Card{At: at, Text: sign(locales.New("run.step_limit").Count(mostModelCalls).Markdown(lang))}
		menu := store.Menu{Conversation: at.Conversation(), At: at, User: run.Starter.ID, Once: true, Expires: pause.Until}
		buttons := tx.Offer(pause.Menu, menu, []store.Option{{
			Label: locales.New("button.continue").Plain(lang), Style: chat.Positive,
			Choice: store.Choice{Action: continueAction, Arg: pause.Menu + " " + run.Account()},
		}})
		tx.SendNamed(at, pause.Menu, chat.Outgoing{Text: pause.Card.Text, Buttons: buttons})
		tree.Pause = pause
	default:
		return tree.Pause
	}
	store.TreeUsage.Put(tx, run.Account(), tree)
	return tree.Pause
}

// Renew gives a paused request its model calls afresh, and wakes those of its waiting runs that wake picks.
func Renew(tx *store.Tx, account string, wake func(*store.Run) bool) {
	tree, _ := store.TreeUsage.Get(tx, account)
	closePause(tx, tree.Pause, "spending.going_on")
	tree.Taken, tree.Pause = 0, nil
	store.TreeUsage.Put(tx, account, tree)
	for _, name := range heldRuns(tx, account, wake) {
		tx.Wake(store.KindAdvance, string(name), time.Now())
	}
}

// AllRuns has Renew wake every run.
func AllRuns(*store.Run) bool { return true }

func heldRuns(tx *store.Tx, account string, pick func(*store.Run) bool) (names []chat.ConversationID) {
	for _, row := range store.Conversations.All(tx) {
		if run := row.Value.Run; run != nil && !run.Held.IsZero() && run.Account() == account && pick(run) {
			names = append(names, row.Key)
		}
	}
	return names
}

func closePause(tx *store.Tx, pause *store.Pause, status string) {
	tx.UseUpMenu(pause.Menu)
	text := pause.Card.Text + "\n\n" + locales.New(status).Markdown(store.Settings.Get(tx).Language)
	tx.SendNamed(pause.Card.At, pause.Menu, chat.Outgoing{Text: text})
}

func continueRequest(_ context.Context, t *inbox.Turn) error {
	menu, account, _ := strings.Cut(t.Choice.Arg, " ")
	t.Then(func(tx *store.Tx) {
		switch tree, _ := store.TreeUsage.Get(tx, account); {
		case tree.Pause == nil || tree.Pause.Menu != menu:
		case len(heldRuns(tx, account, AllRuns)) == 0:
			// Its background work was stopped meanwhile.
			closePause(tx, tree.Pause, "card.stopped")
			tree.Pause = nil
			store.TreeUsage.Put(tx, account, tree)
		default:
			Renew(tx, account, AllRuns)
		}
	})
	return nil
}
