package inbox

import (
	"errors"
	"time"

	"remora/internal/outage"
	"remora/locales"
	"remora/store"
)

// Postpone has the turn handled afresh later, and reports false if err is no outage or has lasted too long.
// Of the turn's writes only keep is then saved. The notice is shown, with Stop, if the wait grows long.
func (t *Turn) Postpone(began time.Time, err error, notice locales.Text, keep func(*store.Tx)) bool {
	seq, wait := t.entries[0].Seq, t.entries[0].Value.Retry
	failure, ok := errors.AsType[outage.Error](err)
	if !ok || !wait.Fail(began, failure.Asked) {
		return false
	}
	tell := wait.Tell()
	t.postponed = func(tx *store.Tx) {
		keep(tx)
		arrival, there := store.Arrivals.Get(tx, t.Conversation, seq)
		if !there {
			return
		}
		// Withdrawing an arrival that has a Fetch wakes what closes the notice.
		if arrival.Fetch == nil {
			arrival.Fetch = &store.Fetch{}
		}
		arrival.Retry, arrival.Held, arrival.Attempts = wait, true, 0
		store.Arrivals.Put(tx, t.Conversation, seq, arrival)
		if key := store.FetchKey(t.Conversation, seq); tell {
			showWait(tx, retryNotice(key), key, arrival.Message, notice)
		}
	}
	return true
}

func retryNotice(key string) string { return "retry-" + key }
