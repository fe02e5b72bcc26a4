package inbox

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

const (
	// Commits that the store refuses are tried again at these intervals.
	firstCommitPause, longestCommitPause = 250 * time.Millisecond, 5 * time.Second
	// damageTries allows for the mending of one damage to uncover another.
	damageTries = 3
)

// records is the store, with what the worker and the fetcher both need of it.
type records struct {
	*store.Store
	log *slog.Logger
}

// writeOutcome commits what came of some work. While the store refuses, as on a full disk,
// it keeps trying: work that began afresh would be done twice, and count as interrupted.
func (r records) writeOutcome(ctx context.Context, id chat.ID, fn func(*store.Tx)) error {
	for pause := firstCommitPause; ; pause = min(2*pause, longestCommitPause) {
		prepared := false
		err := r.Write(context.WithoutCancel(ctx), id, func(tx *store.Tx) {
			fn(tx)
			prepared = tx.Err() == nil
		})
		if err == nil || !prepared {
			return err
		}
		r.log.Error("a message's outcome cannot be saved yet, and will wait", "chat", id, "error", err)
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

// unlessWithdrawn does work under a context that ends if, at a nudge, its arrival has been withdrawn, as by /stop.
func (r records) unlessWithdrawn(ctx context.Context, id chat.ID, withdrawn func(*store.Tx) bool, nudge <-chan struct{}, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	watcher.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-nudge:
				_ = r.Read(ctx, id, func(tx *store.Tx) {
					if withdrawn(tx) {
						cancel()
					}
				})
			}
		}
	})
	return work(ctx)
}

// despiteDamage tries again while a chat's records are being mended. Damage that stays is reported, but not as an error:
// a platform sends nothing further until its event is taken, so an error would hold up every other chat.
func despiteDamage(try func() error) (damaged bool, err error) {
	for range damageTries {
		if err := try(); !errors.Is(err, store.ErrDamaged) {
			return false, err
		}
	}
	return true, nil
}

// queued is an arrival with its place in its conversation's queue.
type queued = store.Entry[store.Arrival]

func queueOf(tx *store.Tx, conv chat.ConversationID) []queued {
	return store.Arrivals.After(tx, conv, 0, 0)
}

// firstSight notes an event's key, and reports false if it was noted before.
func firstSight(tx *store.Tx, key string) bool {
	if _, seen := store.Seen.Get(tx, key); seen {
		return false
	}
	store.Seen.Put(tx, key, time.Now())
	tx.TidyLater()
	return true
}

func language(tx *store.Tx) string { return store.Settings.Get(tx).Language }

// sentence is a message in the chat's language.
func sentence(tx *store.Tx, text locales.Text) chat.Outgoing {
	return chat.Outgoing{Text: text.Markdown(language(tx))}
}
