package delivery

import (
	"context"
	"time"

	"remora/store"
)

const panelFailures = 5

// Panel is the handler of store.KindPanel: it brings one panel up to date. It
// runs apart from the outbox, so that a slow edit delays no reply.
func (d *Delivery) Panel(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	var seen store.Panel
	err = d.Store.View(ctx, work.Chat, func(tx *store.Tx) error {
		seen, _ = store.Panels.Get(tx, work.Key)
		return nil
	})
	if err != nil {
		return next, err
	}
	ref, failure := seen.Ref, error(nil)
	attempt := seen.Shown != seen.Version && !seen.NotBefore.After(time.Now())
	if attempt {
		msg := seen.Message
		msg.Edit, msg.Spare = seen.Ref, true
		receipt, err := d.send(ctx, seen.To, msg, 0)
		if failure = err; err == nil {
			ref = receipt.Ref
		}
	}
	err = d.record(ctx, work.Chat, func(tx *store.Tx) error {
		next = time.Time{}
		panel, exists := store.Panels.Get(tx, work.Key)
		// If another worker has posted the panel meanwhile, its message is the one to keep.
		if exists && attempt && panel.Ref == seen.Ref {
			switch verdict := verdictOf(failure); {
			case verdict.RetryAfter > 0:
				panel.NotBefore = time.Now().Add(verdict.RetryAfter)
			case failure == nil, verdict.Refused, verdict.Gone, panel.Failures >= panelFailures:
				panel.Ref, panel.Shown, panel.Failures = ref, seen.Version, 0
			default:
				panel.NotBefore = time.Now().Add(backoff(panel.Failures))
				panel.Failures++
			}
			store.Panels.Put(tx, work.Key, panel)
		}
		if panel.Shown != panel.Version {
			if next = panel.NotBefore; next.IsZero() {
				next = time.Now()
			}
		}
		tx.SetDue(work.Kind, work.Key, next)
		return nil
	})
	if failure != nil && verdictOf(failure).RetryAfter == 0 {
		d.Log.Warn("a card was not updated", "to", seen.To, "error", failure)
	}
	return next, err
}
