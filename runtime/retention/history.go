package retention

import (
	"context"
	"time"

	"remora/internal/chat"
	"remora/store"
)

// historyPage keeps each transaction short.
const historyPage = 200

// expireHistory removes the old messages that no model sees any more, and reports whether any such are left.
func (c *Cleaner) expireHistory(ctx context.Context, id chat.ID) (waiting bool, err error) {
	if c.HistoryLife == 0 {
		return false, nil
	}
	var conversations []store.Row[chat.ConversationID, store.Conversation]
	err = c.Store.Read(ctx, id, func(tx *store.Tx) { conversations = store.Conversations.All(tx) })
	// A message's day is in its chat's zone, so it gets one more.
	oldest := time.Now().UTC().Add(-c.HistoryLife - day).Format(time.DateOnly)
	for _, row := range conversations {
		for more := row.Value.Base > 0; more && err == nil; {
			err = c.Store.Write(ctx, id, func(tx *store.Tx) {
				page := store.History.After(tx, row.Key, 0, historyPage)
				more = len(page) == historyPage
				// Only a request has a day. What follows it goes with it.
				for _, entry := range page {
					if hidden := entry.Seq <= row.Value.Base; !hidden || entry.Value.Day() >= oldest {
						more, waiting = false, waiting || hidden
						break
					}
					store.History.Delete(tx, row.Key, entry.Seq)
				}
			})
		}
	}
	return waiting, err
}
