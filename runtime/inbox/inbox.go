// Package inbox is where events from the platforms are admitted and stored. It
// does no slow work, so that an adapter can acknowledge quickly.
package inbox

import (
	"context"
	"strings"
	"time"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/locales"
	"remora/runtime/access"
	"remora/store"
)

// mostQueued bounds a conversation's backlog.
const mostQueued = 200

// Inbox implements chat.Inbox.
type Inbox struct {
	Store  *store.Store
	Access *access.Access
	Intake *Intake
	// Secrets takes the values that people send.
	Secrets *secrets.Vault
	// Mode is a new chat's.
	Mode approvals.Mode

	strangers strangers
}

// Receive implements chat.Inbox.
func (in *Inbox) Receive(ctx context.Context, msg chat.Incoming) (err error) {
	msg.Text = strings.ToValidUTF8(msg.Text, "\uFFFD")
	if msg, err = in.pair(ctx, msg); err != nil {
		return err
	}
	id, err := in.admit(ctx, &msg)
	if err != nil {
		return err
	} else if id == "" {
		return in.turnAway(ctx, msg)
	}
	return in.store(ctx, id, msg)
}

// admit fills in the sender's role and the time. It returns the chat, or none for a stranger.
func (in *Inbox) admit(ctx context.Context, msg *chat.Incoming) (id chat.ID, err error) {
	if now := time.Now(); msg.Sent.IsZero() || msg.Sent.After(now) {
		msg.Sent = now
	}
	if msg.From.Role, err = in.Access.Role(ctx, msg.From); err != nil || msg.From.Role == chat.Stranger {
		return "", err
	}
	return in.Store.Resolve(ctx, msg.At)
}

// store queues a message. One that gives a secret takes two transactions, with the vault written between them.
func (in *Inbox) store(ctx context.Context, id chat.ID, msg chat.Incoming) error {
	hidden := in.mask(id, msg)
	var r ruling
	err := in.Store.Update(ctx, id, func(tx *store.Tx) error {
		if _, repeat := store.Seen.Get(tx, msg.Key); repeat {
			return nil
		}
		waiting := store.Arrivals.After(tx, msg.At.Conversation(), 0, 0)
		r = in.rule(tx, msg, waiting)
		if r.act == save {
			return nil
		}
		firstSight(tx, msg.Key)
		switch {
		case r.act != pass:
			in.settle(tx, msg, r, waiting)
		case msg.Command == "stop":
			in.settings(tx, msg)
			stop(tx, msg, waiting, passOn(tx, msg, r))
		default:
			passOn(tx, msg, r)
			in.queue(tx, store.Arrival{Message: hidden}, waiting)
		}
		return nil
	})
	if err != nil || r.act != save {
		return err
	}
	r = in.saveValue(id, msg, r)
	return in.Store.Update(ctx, id, func(tx *store.Tx) error {
		if firstSight(tx, msg.Key) {
			in.settle(tx, msg, r, store.Arrivals.After(tx, msg.At.Conversation(), 0, 0))
		}
		return nil
	})
}

// pair makes an owner of whoever sends the pairing code, and turns their message into /start.
func (in *Inbox) pair(ctx context.Context, msg chat.Incoming) (chat.Incoming, error) {
	paired, err := in.Access.Pair(ctx, msg.From, strings.ToLower(strings.TrimSpace(msg.Text)))
	if paired {
		msg.Command, msg.Text, msg.Written = "start", "", ""
	}
	return msg, err
}

func firstSight(tx *store.Tx, key string) bool {
	if _, seen := store.Seen.Get(tx, key); seen {
		return false
	}
	store.Seen.Put(tx, key, time.Now())
	tx.TidyLater()
	return true
}

// settings returns the chat's record, making it on first contact.
func (in *Inbox) settings(tx *store.Tx, msg chat.Incoming) store.Chat {
	settings := store.Settings.Get(tx)
	if settings.Mode == "" {
		settings.Mode = string(in.Mode)
		settings.Home = chat.Address{Platform: msg.At.Platform, Chat: msg.At.Chat}
	}
	if settings.Language == "" && msg.From.Language != "" {
		settings.Language = locales.Match(msg.From.Language)
	}
	settings.Group, settings.Title = msg.Group, msg.Title
	store.Settings.Put(tx, settings)
	return settings
}

func (in *Inbox) queue(tx *store.Tx, arrival store.Arrival, waiting []store.Entry[store.Arrival]) {
	Withhold(tx, &arrival.Message)
	msg := arrival.Message
	conv, settings := msg.At.Conversation(), in.settings(tx, msg)
	_, asked := store.Forms.Get(tx, conv)
	switch {
	case len(waiting)+len(store.Events.After(tx, conv, 0, 0)) >= mostQueued:
		tx.Send(msg.At, chat.Outgoing{Text: locales.New("inbox.full").Count(mostQueued).Markdown(settings.Language)})
	case len(waiting) == 0 && !asked && in.Intake.IsPlain(msg):
		// Nothing is ahead of it and it needs no preparing, so it saves a commit by skipping intake.
		tx.Post(conv, Plain(msg))
	default:
		arrive(tx, conv, arrival)
	}
}

func arrive(tx *store.Tx, conv chat.ConversationID, arrival store.Arrival) (id string) {
	arrival.ID, arrival.Received = chat.NewToken(), time.Now()
	store.Arrivals.Append(tx, conv, arrival)
	tx.Wake(store.KindIntake, string(conv), arrival.Received)
	return arrival.ID
}

// stop overtakes intake, withdrawing the person's messages that are still there.
func stop(tx *store.Tx, msg chat.Incoming, waiting []store.Entry[store.Arrival], dropped bool) {
	conv := msg.At.Conversation()
	event := store.Event{Kind: store.EventStop, At: msg.At, From: msg.From, Dropped: dropped}
	for _, entry := range waiting {
		if earlier := entry.Value.Message; earlier.Command == "" && !entry.Value.Sealed && earlier.From.ID == msg.From.ID {
			tx.Withdraw(conv, entry)
			tx.Wake(store.KindIntake, string(conv), time.Now())
			event.Dropped = true
		}
	}
	if form, ok := store.Forms.Get(tx, conv); ok && form.User == msg.From.ID {
		store.Forms.Delete(tx, conv)
		event.Dropped = true
	}
	tx.Post(conv, event)
}

// Moved implements chat.Inbox.
func (in *Inbox) Moved(ctx context.Context, from, to chat.Address) error {
	id, err := in.Store.Resolve(ctx, from)
	if err != nil {
		return err
	}
	err = in.Store.Update(ctx, store.Global, func(tx *store.Tx) error {
		store.Aliases.Put(tx, to.Mint(), id)
		return nil
	})
	if err != nil {
		return err
	}
	return in.Store.Update(ctx, id, func(tx *store.Tx) error {
		if settings := store.Settings.Get(tx); settings.Mode != "" {
			settings.Home.Chat = to.Chat
			store.Settings.Put(tx, settings)
		}
		return nil
	})
}

// Commands implements chat.Inbox.
func (in *Inbox) Commands(language string) []chat.Command { return in.Intake.Commands(language) }
