package retention

import (
	"context"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

// confirmLife is short, so that a stray tap on an old card erases nothing.
const confirmLife = 10 * time.Minute

// Commands returns /forget.
func Commands() []inbox.Command {
	return []inbox.Command{{Name: "forget", Order: 200, Handle: askToForget}}
}

// Actions returns the handlers of the buttons under /forget's question.
func Actions() map[string]inbox.Handler {
	return map[string]inbox.Handler{"forget": confirmForget, "forget_cancel": cancelForget}
}

func cancelForget(_ context.Context, t *inbox.Turn) error {
	t.Show(locales.New("forget.cancelled").Markdown(t.Language()))
	return nil
}

func mayForget(t *inbox.Turn) bool { return t.From.Role == chat.Owner || !t.Settings.Group }

func askToForget(_ context.Context, t *inbox.Turn) error {
	if !mayForget(t) {
		return locales.New("inbox.owners_only")
	}
	erase := t.Option(locales.New("forget.erase"), "forget", "")
	erase.Style = chat.Danger
	t.Then(func(tx *store.Tx) {
		menu := store.Menu{Conversation: t.Conversation, At: t.At, User: t.From.ID, Once: true, Expires: time.Now().Add(confirmLife)}
		buttons := tx.Offer(chat.NewToken(), menu, []store.Option{erase, t.Option(locales.New("forget.cancel"), "forget_cancel", "")})
		tx.Send(t.At, chat.Outgoing{Text: locales.New("forget.ask").Markdown(t.Language()), Buttons: buttons})
	})
	return nil
}

func confirmForget(_ context.Context, t *inbox.Turn) error {
	if !mayForget(t) {
		return locales.New("inbox.owners_only")
	}
	t.Show(locales.New("forget.working").Markdown(t.Language()))
	t.Then(func(tx *store.Tx) {
		now := time.Now()
		store.Erasing.Put(tx, store.Erasure{At: t.At, Asked: now})
		tx.Wake(store.KindForget, "", now)
	})
	return nil
}
