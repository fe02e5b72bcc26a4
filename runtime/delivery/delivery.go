// Package delivery gets the bot's messages to their platforms: the outbox
// surely and in order, panels and previews as well as it can.
package delivery

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"remora/internal/chat"
	"remora/internal/metrics"
	"remora/locales"
	"remora/runtime/parcel"
	"remora/store"
)

const (
	firstRetry   = 500 * time.Millisecond
	longestRetry = time.Minute
	// A letter is given up after about two days of failures while the bot is running.
	mostFailures = 3000
)

// Delivery is safe for concurrent use once its fields are set.
type Delivery struct {
	Store    *store.Store
	Adapters map[string]chat.Adapter
	Log      *slog.Logger
	// OnGone is called, in the transaction that records it, when a place takes no more messages.
	OnGone []func(tx *store.Tx, refusal store.Refusal)

	previews atomic.Int32
}

// Deliver is the handler of store.KindDeliver: it empties one address's outbox.
func (d *Delivery) Deliver(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	var head *store.Entry[store.Letter]
	err = d.Store.View(ctx, work.Chat, func(tx *store.Tx) error {
		head, next = firstLetter(tx, work.Key), tx.DueAt(work.Kind, work.Key)
		return nil
	})
	for err == nil && !next.IsZero() && !next.After(time.Now()) {
		var receipt chat.Receipt
		var failure error
		ready := head != nil && !head.Value.NotBefore.After(time.Now())
		if ready {
			receipt, failure = d.send(ctx, head.Value.To, head.Value.Message, head.Value.Part)
			if failure != nil && ctx.Err() != nil {
				return next, ctx.Err()
			}
		}
		sent, due, finished := head, next, false
		err = d.record(ctx, work.Chat, func(tx *store.Tx) error {
			finished = ready && unsettled(tx, work.Key, *sent) && d.settle(tx, *sent, receipt, failure)
			if head, next = firstLetter(tx, work.Key), due; head == nil {
				next = time.Time{}
			} else if head.Value.NotBefore.After(next) {
				next = head.Value.NotBefore
			}
			tx.SetDue(work.Kind, work.Key, next)
			return nil
		})
		if finished && err == nil {
			parcel.Discard(sent.Value.Message)
		}
	}
	return next, err
}

// record saves what came of a send. While the store refuses, as on a full disk, it keeps
// trying: work that began afresh would not know of the send, and would repeat it.
func (d *Delivery) record(ctx context.Context, id chat.ID, write func(*store.Tx) error) error {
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
func firstLetter(tx *store.Tx, queue string) *store.Entry[store.Letter] {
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

// unsettled is false for a worker that was cut off while it sent, and whose successor has moved on.
func unsettled(tx *store.Tx, queue string, sent store.Entry[store.Letter]) bool {
	stored, ok := store.Outbox.Get(tx, queue, sent.Seq)
	return ok && stored.Part == sent.Value.Part
}

func (d *Delivery) send(ctx context.Context, to chat.Address, msg chat.Outgoing, part int) (chat.Receipt, error) {
	adapter := d.Adapters[to.Platform]
	if adapter == nil {
		return chat.Receipt{}, &chat.SendError{Err: fmt.Errorf("%s is not configured", to.Platform), RetryAfter: time.Hour}
	}
	receipt, err := adapter.Send(ctx, to, msg, part)
	metrics.Send(to.Platform, resultOf(err))
	return receipt, err
}

func resultOf(err error) string {
	switch verdict := verdictOf(err); {
	case err == nil:
		return "ok"
	case verdict.Refused, verdict.Gone:
		return "refused"
	case verdict.RetryAfter > 0:
		return "held"
	}
	return "failed"
}

// settle records one attempt, and reports whether the letter has left the outbox.
func (d *Delivery) settle(tx *store.Tx, entry store.Entry[store.Letter], receipt chat.Receipt, failure error) bool {
	letter, queue := entry.Value, entry.Value.To.String()
	verdict := verdictOf(failure)
	if files := letter.Message.Files; failure == nil && letter.Part == 0 && len(files) == 1 && files[0].Source != "" {
		store.CarriedFiles.Put(tx, store.CarrierKey(letter.To, receipt.Ref), store.Carried{Path: files[0].Source, Size: files[0].Size, At: time.Now()})
	}
	switch {
	case failure == nil && receipt.More:
		letter.Part, letter.Failures = letter.Part+1, 0
	case failure == nil:
		if letter.Name != "" && letter.Name != noticeName {
			store.Posts.Put(tx, queue+"/"+letter.Name, store.Posted{Ref: receipt.Ref, At: time.Now()})
		}
		store.Outbox.Delete(tx, queue, entry.Seq)
		return true
	case verdict.Refused, verdict.Gone, letter.Failures >= mostFailures:
		store.Outbox.Delete(tx, queue, entry.Seq)
		d.refuse(tx, store.Refusal{At: time.Now(), Letter: letter, Reason: failure.Error(), Gone: verdict.Gone})
		return true
	case verdict.RetryAfter > 0:
		letter.NotBefore = time.Now().Add(verdict.RetryAfter)
	default:
		d.Log.Warn("a send failed and will be tried again", "to", queue, "error", failure)
		letter.NotBefore = time.Now().Add(backoff(letter.Failures))
		letter.Failures++
	}
	store.Outbox.Put(tx, queue, entry.Seq, letter)
	return false
}

// noticeName marks the notice about a refused letter, which gets no notice of its own.
const noticeName = "refused"

func (d *Delivery) refuse(tx *store.Tx, refusal store.Refusal) {
	letter := refusal.Letter
	d.Log.Error("a message was refused", "to", letter.To, "reason", refusal.Reason)
	store.Refusals.Append(tx, "", refusal)
	tx.TidyLater()
	// A card has its menu's name. Whoever waits for one that went to another chat cannot see that it failed.
	if menu, isCard := store.Menus.Get(tx, letter.Name); isCard && !menu.Used && letter.To != menu.At {
		tx.Post(menu.Conversation, store.Event{Kind: store.EventUndelivered, At: letter.To, Wait: letter.Name})
	}
	switch {
	case refusal.Gone:
		for _, tell := range d.OnGone {
			tell(tx, refusal)
		}
	case letter.Name != noticeName && letter.Message.Edit == "":
		notice := locales.New("delivery.refused").With("Reason", chat.Clip(refusal.Reason, 300))
		tx.SendNamed(letter.To, noticeName, chat.Outgoing{Text: notice.Markdown(store.Settings.Get(tx).Language)})
	}
}

func verdictOf(err error) chat.SendError {
	if verdict, ok := errors.AsType[*chat.SendError](err); ok {
		return *verdict
	}
	return chat.SendError{}
}

func backoff(failures int) time.Duration { return min(firstRetry<<min(failures, 10), longestRetry) }
