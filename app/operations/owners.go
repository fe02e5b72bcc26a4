// Package operations looks after a bot that is serving: its probes and metrics, its disk and database, and its shutdown.
package operations

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"remora/adapters/console"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/engine"
	"remora/store"
)

// OfferPairing makes a one-time code if the bot has no owner. With keep, one that is on offer stays.
func OfferPairing(ctx context.Context, e *engine.Engine, keep bool) error {
	owners, err := e.Access.AllOwners(ctx)
	if err == nil && !slices.ContainsFunc(owners, func(u chat.User) bool { return u.ID != console.Owner }) {
		_, err = e.Access.OfferPairing(ctx, keep)
	}
	return err
}

// PrintPairingCode shows the code that is on offer, if any.
func PrintPairingCode(e *engine.Engine) {
	// The console is always there, and needs no pairing.
	if code := e.Access.Code(); code != "" && len(e.Adapters) > 1 {
		fmt.Printf("Pairing code: %s (send it to the bot to become its owner)\n", code)
	}
}

// chatName is a chat's id, after its title if it has one.
func chatName(ctx context.Context, e *engine.Engine, id chat.ID) string {
	var title string
	_ = e.Store.Read(ctx, id, func(tx *store.Tx) { title = store.Settings.Get(tx).Title })
	if title == "" {
		return string(id)
	}
	return fmt.Sprintf("%s (%s)", chat.RevealInWords(chat.Clip(title, 60)), id)
}

// tellOwners sends each owner the sentences. It fails only if none could be queued.
func tellOwners(ctx context.Context, e *engine.Engine, sentences ...locales.Text) error {
	owners, failure := e.Access.AllOwners(ctx)
	told := false
	for _, owner := range owners {
		adapter := e.Adapters[owner.ID.Platform()]
		if adapter == nil {
			continue
		}
		to := adapter.Direct(owner.ID)
		err := e.Store.Write(ctx, to.InitialID(), func(tx *store.Tx) {
			language := store.Settings.Get(tx).Language
			text := sentences[0].Markdown(language)
			for _, sentence := range sentences[1:] {
				text += "\n\n" + sentence.Markdown(language)
			}
			tx.Send(to, chat.Outgoing{Text: text})
		})
		told, failure = told || err == nil, errors.Join(failure, err)
	}
	if told {
		return nil
	}
	return failure
}
