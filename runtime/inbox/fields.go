package inbox

import (
	"cmp"
	"context"
	"time"

	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/locales"
	"remora/store"
)

// MaySave implements chat.SecretInbox.
func (in *Inbox) MaySave(ctx context.Context, from chat.Incoming, written string) (name string, err error) {
	if from.From.Role, err = in.Access.Role(ctx, from.From); err != nil {
		return "", err
	}
	return maySave(from, written)
}

// SaveSecret implements chat.SecretInbox.
func (in *Inbox) SaveSecret(ctx context.Context, from chat.Incoming, written string, value []byte) error {
	id, err := in.admit(ctx, &from)
	if err != nil {
		return err
	}
	name, err := maySave(from, written)
	if err != nil {
		return err
	}
	if err := in.Secrets.PutAs(from.From.Role, id, name, value); err != nil {
		return err
	}
	return in.Store.Update(ctx, id, func(tx *store.Tx) error {
		if !firstSight(tx, from.Key) {
			return nil
		}
		in.settings(tx, from)
		var answered store.SecretWait
		for _, wait := range tx.SecretWaits() {
			if wait.User == from.From.ID && wait.Name == name {
				answered = wait
				tx.SetSecretWait(wait.User, store.SecretWait{})
			}
		}
		conclude(tx, answered, from.At, savedText(name, 1, 0))
		return nil
	})
}

// Screen implements chat.SecretInbox.
func (in *Inbox) Screen(ctx context.Context, msg chat.Incoming) (text string, received bool, err error) {
	id, err := in.admit(ctx, &msg)
	if err != nil || id == "" {
		return "", false, err
	}
	err = in.Store.View(ctx, id, func(tx *store.Tx) error {
		_, repeat := store.Seen.Get(tx, secretKey(msg))
		received = repeat || in.rule(tx, msg, store.Arrivals.After(tx, msg.At.Conversation(), 0, 0)).confidential()
		return nil
	})
	if err != nil {
		return "", false, err
	} else if received {
		return "", true, in.store(ctx, id, msg)
	}
	hidden := in.mask(id, msg)
	return cmp.Or(hidden.Written, hidden.Text), false, nil
}

// Overheard implements chat.SecretInbox.
func (in *Inbox) Overheard(ctx context.Context, msg chat.Incoming) error {
	id, err := in.admit(ctx, &msg)
	if err != nil || id == "" {
		return err
	}
	var r ruling
	err = in.Store.View(ctx, id, func(tx *store.Tx) error {
		r = in.rule(tx, msg, store.Arrivals.After(tx, msg.At.Conversation(), 0, 0))
		return nil
	})
	plainly := r.after != nil || (saves(r.wait.State) || r.wait.Last != nil) && onlyKey(r.value)
	if err != nil || !r.confidential() || !plainly {
		return err
	}
	return in.store(ctx, id, msg)
}

// Edited implements chat.SecretInbox.
func (in *Inbox) Edited(ctx context.Context, msg chat.Incoming) error {
	id, err := in.admit(ctx, &msg)
	if err != nil || id == "" {
		return err
	}
	var r ruling
	var confided bool
	err = in.Store.View(ctx, id, func(tx *store.Tx) error {
		_, confided = store.SecretMessages.Get(tx, store.MessageKey(msg.At, msg.Ref))
		r = in.rule(tx, msg, nil)
		return nil
	})
	switch {
	case err != nil:
		return err
	case msg.Command == "secret" && r.act != pass:
		return in.store(ctx, id, msg)
	case !confided && (!r.confidential() || !secrets.HoldsKey(r.written)):
		return nil
	}
	// Which secret it was meant to be cannot be known, so it is only removed.
	return in.Store.Update(ctx, id, func(tx *store.Tx) error {
		if firstSight(tx, msg.Key) {
			store.SecretMessages.Put(tx, store.MessageKey(msg.At, msg.Ref), time.Now())
			said := locales.New("secret.edited").Markdown(in.settings(tx, msg).Language)
			left := chat.Incoming{At: msg.At, From: msg.From, Ref: msg.Ref, Command: "secret", Text: said}
			arrive(tx, msg.At.Conversation(), store.Arrival{Message: left, Choice: &store.Choice{Action: store.ActionSecretTaken}})
		}
		return nil
	})
}
