// Package outbox gets the bot's messages to their platforms: the outbox
// surely and in order, panels and previews as well as it can.
package outbox

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/runtime/attachments"
	"remora/store"
)

// Sender is safe for concurrent use once its fields are set.
type Sender struct {
	Store    *store.Store
	Adapters map[string]chat.Adapter
	Log      *slog.Logger
	// Secrets are masked in all that passes.
	Secrets *secrets.Vault
	// Tally counts the sends that a kill cuts short.
	Tally Tally
	// OnGone is called, in the transaction that records it, when a place takes no more messages.
	OnGone []func(tx *store.Tx, refusal store.Refusal)

	previews atomic.Int32
}

// Deliver is the handler of store.KindDeliver: it empties one address's outbox.
func (d *Sender) Deliver(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	var head *store.Entry[store.OutboxItem]
	err = d.Store.View(ctx, work.Chat, func(tx *store.Tx) error {
		head, next = firstLetter(tx, work.Key), tx.DueAt(work.Kind, work.Key)
		return nil
	})
	for err == nil && !next.IsZero() && !next.After(time.Now()) {
		var came outcome
		ready := head != nil && !head.Value.NotBefore.After(time.Now())
		if ready {
			letter := head.Value
			came = d.attempt(ctx, work.Chat, sending{id: partID(*head), to: letter.To, msg: nextMessage(letter), part: letter.Part, tries: letter.Tries})
		}
		var spent []chat.File
		sent, due := head, next
		err = d.record(ctx, work.Chat, func(tx *store.Tx) error {
			spent = nil
			if ready && unsettled(tx, work.Key, *sent) {
				spent = d.settle(tx, *sent, came)
			}
			head, next = firstLetter(tx, work.Key), due
			if head == nil {
				next = time.Time{}
			} else if head.Value.NotBefore.After(next) {
				next = head.Value.NotBefore
			}
			tx.SetDue(work.Kind, work.Key, next)
			return nil
		})
		if err == nil {
			attachments.Discard(chat.Outgoing{Files: spent})
			err = ctx.Err()
		}
	}
	return next, err
}

// record saves what came of a send. While the store refuses, as on a full disk, it keeps
// trying: work that began afresh would not know of the send, and would repeat it.
func (d *Sender) record(ctx context.Context, id chat.ID, write func(*store.Tx) error) error {
	for failures := 0; ; failures++ {
		// Each try is an attempt of its own, since a failed one would fail for ever.
		err := d.Store.Update(context.WithoutCancel(store.Attempt(ctx)), id, write)
		if err == nil || ctx.Err() != nil {
			return err
		}
		d.Log.Error("a send could not be recorded yet", "chat", id, "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(backoff(failures)):
		}
	}
}

// firstLetter returns the head of a queue, turned into an edit if its name has been sent before.
func firstLetter(tx *store.Tx, queue string) *store.Entry[store.OutboxItem] {
	first := store.Outbox.After(tx, queue, 0, 1)
	if len(first) == 0 {
		return nil
	}
	letter := &first[0].Value
	if posted, ok := store.Posts.Get(tx, queue+"/"+letter.Name); ok && letter.Part == 0 {
		letter.Message.Edit = posted.Ref
	}
	return &first[0]
}

// partID names what a letter sends next.
func partID(entry store.Entry[store.OutboxItem]) string {
	letter := entry.Value
	return fmt.Sprint(letter.To, entry.Seq, letter.Queued.UnixNano(), letter.Part, letter.Apart, len(letter.Message.Files))
}

// unsettled is false for a worker that was cut off while it sent, and whose successor has moved on.
func unsettled(tx *store.Tx, queue string, sent store.Entry[store.OutboxItem]) bool {
	stored, ok := store.Outbox.Get(tx, queue, sent.Seq)
	return ok && partID(store.Entry[store.OutboxItem]{Seq: sent.Seq, Value: stored}) == partID(sent)
}
