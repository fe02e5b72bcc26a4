package outbox

import (
	"context"
	"fmt"
	"time"

	"remora/store"
)

// Panel is the handler of store.KindPanel: it brings one panel up to date. It
// runs apart from the outbox, so that a slow edit delays no reply.
func (s *Sender) Panel(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	var seen store.Panel
	err = s.records.Read(ctx, work.Chat, func(tx *store.Tx) { seen, _ = store.Panels.Get(tx, work.Key) })
	if err != nil {
		return next, err
	}
	var result outcome
	attempt := seen.Shown != seen.Version && !seen.NotBefore.After(time.Now())
	if attempt {
		msg := seen.Message
		msg.Edit, msg.Spare = seen.Ref, true
		result = s.attempt(ctx, work.Chat, pendingPart{id: fmt.Sprint(seen.To, work.Key, seen.Ref), to: seen.To, msg: msg, tries: seen.Tries})
	}
	err = s.record(ctx, work.Chat, func(tx *store.Tx) {
		next = time.Time{}
		panel, exists := store.Panels.Get(tx, work.Key)
		// If another worker has posted the panel meanwhile, its message is the one to keep.
		if exists && attempt && panel.Ref == seen.Ref {
			switch {
			case result.failure == nil:
				panel.Ref, panel.Shown, panel.Tries = result.Ref, seen.Version, store.Tries{}
			case result.unconfirmed(), hopeless(panel.Tries, result.failure):
				// The doubts are kept, so that a later version does not post one more copy.
				s.log.Warn("a card was not updated", "to", seen.To, "error", result.failure)
				panel.Shown, panel.Tries = seen.Version, store.Tries{Doubts: result.doubts}
			default:
				s.postpone(&panel.Tries, seen.To, result)
			}
			store.Panels.Put(tx, work.Key, panel)
		}
		if panel.Shown != panel.Version {
			next = panel.NotBefore
			if next.IsZero() {
				next = time.Now()
			}
		}
		tx.SetDue(work.Kind, work.Key, next)
	})
	return next, err
}
