// Package retention removes what a chat should no longer keep. The Cleaner removes what has expired,
// and the Eraser carries out /forget. Both are due work, so a crash only delays them, and both
// take each table's fate from its store.Rules.
package retention

import (
	"context"
	"log/slog"
	"time"

	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/runtime/background"
	"remora/store"
)

// A Chore removes what has expired outside a chat's tables. It runs outside any transaction, and
// reports whether anything is left that will expire.
type Chore func(ctx context.Context, id chat.ID) (waiting bool, err error)

// Cleaner removes a chat's expired records and files. It is safe for concurrent use once its fields are set.
type Cleaner struct {
	Store      *store.Store
	Workspaces *workspace.Set
	Background background.Source
	Log        *slog.Logger
	// LogLife is for the activity log, ended runs, refusals and long results.
	LogLife time.Duration
	// HistoryLife is for messages that the model no longer sees. Zero means for ever.
	HistoryLife time.Duration
	// Chores holds the features' chores.
	Chores []Chore
}

// Handle is the handler of store.KindTidy. It runs daily while the chat has
// short-lived records, and weekly while it has anything else that will expire.
func (c *Cleaner) Handle(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	waiting := false
	for _, chore := range append([]Chore{c.expireFiles, c.expireHistory}, c.Chores...) {
		left, err := chore(ctx, work.Chat)
		if err != nil {
			return next, err
		}
		waiting = waiting || left
	}
	// Undo reads a run's summary to learn who may take it back.
	runLife := max(c.LogLife, c.Workspaces.Limits.CheckpointLife)
	err = c.Store.Write(ctx, work.Chat, func(tx *store.Tx) {
		inTables, inLogs := tx.Expire(store.Lives{Logs: c.LogLife, Runs: runLife})
		tx.DropChildConversations()
		c.dropEndedAccounts(tx)
		if inTables {
			next = time.Now().Add(store.Day)
		} else if inLogs || waiting {
			next = time.Now().Add(7 * store.Day)
		}
		tx.SetDue(work.Kind, work.Key, next)
	})
	return next, err
}

// dropEndedAccounts removes what sub-agents spent while they were being stopped, after their root had ended.
func (c *Cleaner) dropEndedAccounts(tx *store.Tx) {
	active := map[string]bool{}
	for _, row := range store.Conversations.All(tx) {
		if run := row.Value.Run; run != nil {
			active[run.Account()] = true
		}
	}
	for _, w := range c.Background.Underway(tx) {
		active[w.Account] = true
	}
	for _, row := range store.TreeUsage.All(tx) {
		if !active[row.Key] {
			store.TreeUsage.Delete(tx, row.Key)
		}
	}
}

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
	oldest := time.Now().UTC().Add(-c.HistoryLife - store.Day).Format(time.DateOnly)
	for _, row := range conversations {
		for more := row.Value.Base > 0; more && err == nil; {
			err = c.Store.Write(ctx, id, func(tx *store.Tx) {
				page := store.History.After(tx, row.Key, 0, historyPage)
				more = len(page) == historyPage
				// Only a request has a day. What follows it goes with it.
				for _, entry := range page {
					hidden := entry.Seq <= row.Value.Base
					if !hidden || entry.Value.Day() >= oldest {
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
