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

// Press implements chat.Inbox. The button is checked and used up in one
// transaction, so of two presses the first wins.
func (in *Inbox) Press(ctx context.Context, press chat.Press) (string, error) {
	language := locales.Match(press.From.Language)
	if press.When.IsZero() {
		press.When = time.Now()
	}
	var err error
	if press.From.Role, err = in.Access.Role(ctx, press.From); err != nil {
		return "", err
	}
	if press.From.Role == chat.Stranger {
		return locales.New("press.not_yours").Plain(language), nil
	}
	scope, id, index, ok := store.ParseButton(press.Button)
	if !ok {
		return locales.New("press.stale").Plain(language), nil
	}
	pressedIn, err := in.Store.Resolve(ctx, press.At)
	if err != nil {
		return "", err
	}
	var answer locales.Text
	err = in.Store.Update(ctx, scope, func(tx *store.Tx) error {
		menu, _ := store.Menus.Get(tx, id)
		shown := slices.Contains(menu.ShownIn, pressedIn) || len(menu.ShownIn) == 0 && pressedIn == scope
		if pressedIn == scope {
			language = store.Settings.Get(tx).Language
			if closeLeftover(tx, menu, press) {
				answer = locales.New("retry.already_ended")
				return nil
			}
		}
		if index >= len(menu.Choices) || !shown {
			answer = locales.New("press.stale")
			return nil
		}
		answer = check(menu, press.From)
		if !answer.IsZero() || !firstSight(tx, press.Key) || isSecondClick(tx, id, menu, press) {
			return nil
		}
		if atWork(tx, menu.Conversation, menu.Started[index]) {
			answer = locales.New("button.at_work")
			return nil
		}
		noteClick(tx, id, press)
		if menu.Started == nil {
			menu.Started = map[int]string{}
		}
		menu.Used, menu.Started[index] = menu.Once, dispatch(tx, id, menu, menu.Choices[index], press)
		store.Menus.Put(tx, id, menu)
		return nil
	})
	return answer.Plain(language), err
}

// check returns why a person may not use a menu now, if there is a reason.
func check(menu store.Menu, user chat.User) locales.Text {
	switch {
	case user.Role != chat.Owner && menu.User == "" && !menu.Anyone:
		return locales.New("intake.owners_only")
	case user.Role != chat.Owner && user.ID != menu.User && !menu.Anyone:
		return locales.New("press.not_yours")
	case time.Now().After(menu.Expires):
		return locales.New("press.expired")
	case menu.Used:
		return locales.New("press.used")
	}
	return locales.Text{}
}

// dispatch returns the id of the work that it begins, if any.
func dispatch(tx *store.Tx, id string, menu store.Menu, choice store.Choice, press chat.Press) (work string) {
	event := store.Event{At: menu.At, From: press.From}
	switch choice.Action {
	case store.ActionAnswer:
		event.Kind, event.Wait, event.Answer = store.EventAnswer, id, choice.Arg
	case store.ActionStop:
		event.Kind, event.Run = store.EventStop, choice.Arg
	case store.ActionSay:
		work = chat.NewToken()
		event.Kind, event.Request = store.EventRequest, &store.Request{RunID: work, Parts: []transcript.Part{{Text: choice.Arg}}, Terms: menu.Terms}
	default:
		msg := chat.Incoming{At: press.At, From: press.From, Ref: press.Ref, Group: store.Settings.Get(tx).Group}
		return arrive(tx, menu.Conversation, store.Arrival{Message: msg, Choice: &choice})
	}
	tx.Post(menu.Conversation, event)
	return work
}
