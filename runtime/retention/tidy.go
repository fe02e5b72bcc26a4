// Package retention removes a chat's records once they have served their purpose.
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

const day = store.Day

// A Chore runs outside any transaction, and reports whether anything is left that will expire.
type Chore func(ctx context.Context, id chat.ID) (waiting bool, err error)

// Cleaner is safe for concurrent use once its fields are set.
type Cleaner struct {
	Store      *store.Store
	Workspaces *workspace.Set
	Background background.Source
	Log        *slog.Logger
	// LogLife is for the activity log, ended runs, refusals and long results.
	LogLife time.Duration
	// HistoryLife is for messages that the model no longer sees. Zero means for ever.
	HistoryLife time.Duration
	Also        []Chore
}

// NewCleaner returns a Tidy with the default lives.
func NewCleaner(records *store.Store, workspaces *workspace.Set, work background.Source, log *slog.Logger) *Cleaner {
	return &Cleaner{Store: records, Workspaces: workspaces, Background: work, Log: log, LogLife: 30 * day, HistoryLife: 365 * day}
}

// Handle is the handler of store.KindTidy. It runs daily while the chat has
// short-lived records, and weekly while it has anything else that will expire.
func (t *Cleaner) Handle(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	waiting := false
	for _, chore := range append([]Chore{t.files, t.expireHistory}, t.Also...) {
		left, err := chore(ctx, work.Chat)
		if err != nil {
			return next, err
		}
		waiting = waiting || left
	}
	// Undo reads a run's summary to learn who may take it back.
	runLife := max(t.LogLife, t.Workspaces.Limits.CheckpointLife)
	err = t.Store.Update(ctx, work.Chat, func(tx *store.Tx) error {
		inTables, inLogs := tx.Expire(store.Lives{Logs: t.LogLife, Runs: runLife})
		tx.DropChildConversations()
		t.dropEndedAccounts(tx)
		if inTables {
			next = time.Now().Add(day)
		} else if inLogs || waiting {
			next = time.Now().Add(7 * day)
		}
		tx.SetDue(work.Kind, work.Key, next)
		return nil
	})
	return next, err
}

// dropEndedAccounts removes what sub-agents spent while they were being stopped, after their root had ended.
func (t *Cleaner) dropEndedAccounts(tx *store.Tx) {
	active := map[string]bool{}
	for _, row := range store.Conversations.All(tx) {
		if run := row.Value.Run; run != nil {
			active[run.Account()] = true
		}
	}
	for _, w := range t.Background.Underway(tx) {
		active[w.Account] = true
	}
	for _, row := range store.TreeUsage.All(tx) {
		if !active[row.Key] {
			store.TreeUsage.Delete(tx, row.Key)
		}
	}
}
