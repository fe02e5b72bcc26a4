package inbox

import (
	"context"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

const (
	// mostQueued bounds a conversation's backlog.
	mostQueued = 200
	// Messages past that get one notice, until none has been refused for this long.
	floodQuiet = time.Minute
)

// Receive implements chat.Inbox. It is Submit, except that a message to a damaged chat is dropped with a notice.
func (in *Inbox) Receive(ctx context.Context, msg chat.Incoming) error {
	damaged, err := despiteDamage(func() error { return in.Submit(ctx, msg) })
	if adapter := in.adapters[msg.At.Platform]; damaged && adapter != nil {
		// The notice goes straight out, since the outbox is among the damaged records.
		go func() {
			notice := chat.Outgoing{Text: locales.New("damage.refused").Markdown(locales.Match(msg.From.Language))}
			if _, err := adapter.Send(context.WithoutCancel(ctx), msg.At, notice, 0); err != nil {
				in.log.Warn("a message to a damaged chat was dropped, and the chat could not be told", "at", msg.At, "error", err)
			}
		}()
	}
	return err
}

// Submit stores a message, or answers a stranger. Whoever sends the pairing code becomes an owner, and their message /start.
func (in *Inbox) Submit(ctx context.Context, msg chat.Incoming) error {
	msg.Text = strings.ToValidUTF8(msg.Text, "\uFFFD")
	paired, err := in.people.Pair(ctx, msg.From, strings.ToLower(strings.TrimSpace(msg.Text)))
	if err != nil {
		return err
	} else if paired {
		msg.Command, msg.Text, msg.Written = "start", "", ""
	}
	id, err := in.admit(ctx, &msg)
	if err != nil {
		return err
	} else if id == "" {
		return in.strangers.turnAway(ctx, msg)
	}
	if answered, err := in.answerTyped(ctx, id, msg, true); answered || err != nil {
		return err
	}
	return in.commit(ctx, id, msg)
}

// admit fills in the sender's role and the time. It returns the chat, or none for a stranger.
func (in *Inbox) admit(ctx context.Context, msg *chat.Incoming) (id chat.ID, err error) {
	if now := time.Now(); msg.Sent.IsZero() || msg.Sent.After(now) {
		msg.Sent = now
	}
	msg.From.Role, err = in.people.Role(ctx, msg.From)
	if err != nil || msg.From.Role == chat.Stranger {
		return "", err
	}
	return in.records.Resolve(ctx, msg.At)
}

// commit stores an admitted message, once. One that gives a secret takes two transactions, with the vault written between them.
func (in *Inbox) commit(ctx context.Context, id chat.ID, msg chat.Incoming) error {
	masked := in.secrets.mask(id, msg)
	var d decision
	err := in.records.Write(ctx, id, func(tx *store.Tx) {
		if _, repeat := store.Seen.Get(tx, msg.Key); repeat {
			return
		}
		waiting := queueOf(tx, msg.At.Conversation())
		d = in.secrets.decide(tx, msg, waiting)
		if d.act != save {
			in.place(tx, msg, masked, d, waiting)
		}
	})
	if err != nil || d.act != save {
		return err
	}
	d = in.secrets.saveValue(id, msg, d)
	return in.records.Write(ctx, id, func(tx *store.Tx) { in.place(tx, msg, masked, d, queueOf(tx, msg.At.Conversation())) })
}

// place writes what becomes of a message. Only its masked copy is ever stored.
func (in *Inbox) place(tx *store.Tx, msg, masked chat.Incoming, d decision, waiting []queued) {
	if !firstSight(tx, msg.Key) {
		return
	}
	in.noteChat(tx, msg)
	switch {
	case d.act != pass:
		if left := in.secrets.carryOut(tx, msg, d); left != nil {
			in.enqueue(tx, *left, waiting)
		}
	case msg.Command == "stop" || saysStop(tx, msg):
		stop(tx, msg, waiting, passOn(tx, msg, d))
	default:
		passOn(tx, msg, d)
		if news, isNews := takeWords(tx, masked, waiting); isNews {
			// A correction is not the answer to a form.
			in.enqueue(tx, store.Arrival{Message: news, Held: news.Edited, Choice: saysUndo(tx, news, waiting)}, waiting)
		}
	}
}

// noteChat makes the chat's record on first contact, and keeps its title up to date.
func (in *Inbox) noteChat(tx *store.Tx, msg chat.Incoming) {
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
}

// enqueue leaves an arrival for the worker. Plain text that nothing is ahead of goes straight to the agent.
func (in *Inbox) enqueue(tx *store.Tx, arrival store.Arrival, waiting []queued) {
	hideQuotedSecret(tx, &arrival.Message)
	addContext(tx, &arrival.Message)
	msg, conv := arrival.Message, arrival.Message.At.Conversation()
	_, formOpen := Forms.Get(tx, conv)
	_, plain := in.router.route(msg, arrival.Choice)
	switch {
	case len(waiting)+len(store.Events.After(tx, conv, 0, 0)) >= mostQueued:
		refuseFlood(tx, msg)
	case plain && len(waiting) == 0 && !formOpen && !expectsMore(msg):
		tx.Post(conv, Plain(msg))
	default:
		arrive(tx, conv, arrival)
		// A reply that is being written would be blind to it.
		if record, _ := store.Conversations.Get(tx, conv); record.Run != nil && msg.Command == "" {
			tx.Wake(store.KindAdvance, string(conv), time.Now())
		}
	}
}

// refuseFlood says that a message was not taken, unless its sender has just been told so.
func refuseFlood(tx *store.Tx, msg chat.Incoming) {
	key := "flood/" + string(msg.At.Conversation()) + "/" + string(msg.From.ID)
	if last, _ := store.Seen.Get(tx, key); time.Since(last) > floodQuiet {
		tx.Send(msg.At, refusal(msg, sentence(tx, locales.New("inbox.full").Count(mostQueued))))
	}
	store.Seen.Put(tx, key, time.Now())
}

// refusal addresses a message to the one person whom it refuses.
func refusal(of chat.Incoming, msg chat.Outgoing) chat.Outgoing {
	if of.Group {
		msg.Only = of.From.ID
	}
	return msg
}

// arrive adds to the worker's queue, however long that is.
func arrive(tx *store.Tx, conv chat.ConversationID, arrival store.Arrival) (id string) {
	arrival.ID, arrival.Received, arrival.Sent = chat.NewToken(), time.Now(), arrival.Message.Sent
	store.Arrivals.Append(tx, conv, arrival)
	tx.Wake(store.KindIntake, string(conv), arrival.Received)
	return arrival.ID
}

// stop takes /stop straight to the agent, and withdraws the sender's messages that still wait for the worker.
func stop(tx *store.Tx, msg chat.Incoming, waiting []queued, dropped bool) {
	conv := msg.At.Conversation()
	for _, entry := range waiting {
		if earlier := entry.Value.Message; earlier.Command == "" && !entry.Value.Sealed && earlier.From.ID == msg.From.ID {
			tx.Withdraw(conv, entry)
			tx.Wake(store.KindIntake, string(conv), time.Now())
			dropped = true
		}
	}
	dropped = closeForm(tx, msg) || dropped
	tx.Post(conv, store.Event{Kind: store.EventStop, At: msg.At, From: msg.From, Dropped: dropped})
}
