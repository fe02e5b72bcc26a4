package inbox

import (
	"context"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/store"
)

// Press implements chat.Inbox.
func (in *Inbox) Press(ctx context.Context, press chat.Press) (answer string, err error) {
	damaged, err := despiteDamage(func() error {
		answer, err = in.press(ctx, press)
		return err
	})
	if damaged {
		answer = locales.New("damage.refused").Plain(locales.Match(press.From.Language))
	}
	return answer, err
}

// press checks a button and uses it up in one transaction, so that of two presses the first wins.
func (in *Inbox) press(ctx context.Context, press chat.Press) (_ string, err error) {
	lang := locales.Match(press.From.Language)
	if press.When.IsZero() {
		press.When = time.Now()
	}
	press.From.Role, err = in.people.Role(ctx, press.From)
	scope, menuID, index, ok := store.ParseButton(press.Button)
	switch {
	case err != nil:
		return "", err
	case press.From.Role == chat.Stranger:
		return locales.New("press.not_yours").Plain(lang), nil
	case !ok:
		return locales.New("press.stale").Plain(lang), nil
	}
	pressedIn, err := in.records.Resolve(ctx, press.At)
	if err != nil {
		return "", err
	}
	var answer locales.Text
	err = in.records.Write(ctx, scope, func(tx *store.Tx) {
		if pressedIn == scope {
			lang = language(tx)
		}
		menu, _ := store.Menus.Get(tx, menuID)
		answer = buttonPress{press, tx, menuID, menu, index}.use(pressedIn)
	})
	return answer.Plain(lang), err
}

// buttonPress is a press with its menu, within the transaction that settles it.
type buttonPress struct {
	chat.Press
	tx     *store.Tx
	menuID string
	menu   store.Menu
	index  int
}

// use acts on the press, or returns why not. A repeat gets no answer.
func (p buttonPress) use(pressedIn chat.ID) (refusal locales.Text) {
	menu, ownChat := p.menu, pressedIn == p.tx.Chat()
	shown := slices.Contains(menu.ShownIn, pressedIn) || len(menu.ShownIn) == 0 && ownChat
	restricted := p.From.Role != chat.Owner && !menu.Anyone
	switch {
	case ownChat && p.closeLeftover():
		return locales.New("retry.already_ended")
	case p.index >= len(menu.Choices) || !shown:
		return locales.New("press.stale")
	case restricted && menu.User == "":
		return locales.New("inbox.owners_only")
	case restricted && p.From.ID != menu.User:
		return locales.New("press.not_yours")
	case time.Now().After(menu.Expires):
		return locales.New("press.expired")
	case menu.Used:
		return locales.New("press.used")
	case !firstSight(p.tx, p.Key), p.isSecondClick():
		return locales.Text{}
	case p.stillAtWork():
		return locales.New("button.at_work")
	}
	p.noteClick()
	if menu.Started == nil {
		menu.Started = map[int]string{}
	}
	menu.Started[p.index] = p.dispatch(menu.Choices[p.index])
	menu.Used = menu.Once
	store.Menus.Put(p.tx, p.menuID, menu)
	return locales.Text{}
}

// dispatch posts the agent's own actions to it, and leaves the rest for the worker. It returns the id of the work that it begins, if any.
func (p buttonPress) dispatch(choice store.Choice) (work string) {
	event := store.Event{At: p.menu.At, From: p.From}
	switch choice.Action {
	case store.ActionAnswer:
		event.Kind, event.Wait, event.Answer = store.EventAnswer, p.menuID, choice.Arg
	case store.ActionStop:
		event.Kind, event.Run = store.EventStop, choice.Arg
	case store.ActionSay:
		work = chat.NewToken()
		event.Kind, event.Request = store.EventRequest, &store.Request{RunID: work, Parts: []transcript.Part{{Text: choice.Arg}}, Terms: p.menu.Terms}
	default:
		msg := chat.Incoming{At: p.At, From: p.From, Ref: p.Ref, Group: store.Settings.Get(p.tx).Group}
		return arrive(p.tx, p.menu.Conversation, store.Arrival{Message: msg, Choice: &choice})
	}
	p.tx.Post(p.menu.Conversation, event)
	return work
}
