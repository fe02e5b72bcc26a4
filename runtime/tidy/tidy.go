// Package tidy removes a chat's records once they have served their purpose.
package tidy

import (
	"context"
	"log/slog"
	"time"

	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/store"
)

const (
	day = 24 * time.Hour
	// Platforms redeliver an event for about a day at most.
	seenLife = 3 * day
	// An expired menu is kept a while, so that a press can be told "expired" rather than "unknown".
	cardLife = 7 * day
	// fileLife is for the records that tie a message or a remote job to its file.
	fileLife     = 30 * day
	spendingLife = 31 * day
	// These logs keep only their newest entries, however recent the rest.
	activityKept = 5000
	refusalsKept = 100
)

// A Chore runs outside any transaction, and reports whether anything is left that will expire.
type Chore func(ctx context.Context, id chat.ID) (waiting bool, err error)

// Tidy is safe for concurrent use once its fields are set.
type Tidy struct {
	Store      *store.Store
	Workspaces *workspace.Set
	Log        *slog.Logger
	// LogLife is for the activity log, ended runs, refusals and long results.
	LogLife time.Duration
	// HistoryLife is for messages that the model no longer sees. Zero means for ever.
	HistoryLife time.Duration
	Also        []Chore
}

// New returns a Tidy with the default lives.
func New(records *store.Store, workspaces *workspace.Set, log *slog.Logger) *Tidy {
	return &Tidy{Store: records, Workspaces: workspaces, Log: log, LogLife: 30 * day, HistoryLife: 365 * day}
}

// Handle is the handler of store.KindTidy. It runs daily while the chat has
// short-lived records, and weekly while it has anything else that will expire.
func (t *Tidy) Handle(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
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
		left := store.Seen.DeleteIf(tx, func(at time.Time) bool { return time.Since(at) > seenLife }) +
			store.Menus.DeleteIf(tx, func(m store.Menu) bool { return time.Since(m.Expires) > cardLife }) +
			store.Posts.DeleteIf(tx, func(p store.Posted) bool { return time.Since(p.At) > cardLife }) +
			store.Panels.DeleteIf(tx, func(p store.Panel) bool { return time.Since(p.Changed) > cardLife }) +
			store.Uploads.DeleteIf(tx, func(u store.Upload) bool { return time.Now().After(u.Expires) }) +
			store.Forms.DeleteIf(tx, func(f store.Form) bool { return time.Since(f.Expires) > day }) +
			store.Films.DeleteIf(tx, func(f store.Film) bool { return time.Since(f.Submitted) > fileLife }) +
			store.CarriedFiles.DeleteIf(tx, func(c store.Carried) bool { return time.Since(c.At) > fileLife }) +
			store.Workflows.DeleteIf(tx, func(w store.Workflow) bool { return !w.Ended.IsZero() && time.Since(w.Ended) > runLife }) +
			store.Runs.DeleteIf(tx, func(r store.RunSummary) bool { return time.Since(r.Ended) > runLife })
		tx.DropAsides()
		dropEndedAccounts(tx)
		store.Spending.DeleteIf(tx, func(s store.Spent) bool { return time.Since(s.Day) > spendingLife })
		// A schedule adds records with nobody writing.
		if logs := t.expireLogs(tx); left > 0 {
			next = time.Now().Add(day)
		} else if logs || waiting || len(store.Schedules.All(tx)) > 0 {
			next = time.Now().Add(7 * day)
		}
		tx.SetDue(work.Kind, work.Key, next)
		return nil
	})
	return next, err
}

func (t *Tidy) expireLogs(tx *store.Tx) (waiting bool) {
	store.Activity.Trim(tx, "", activityKept)
	store.Refusals.Trim(tx, "", refusalsKept)
	acts := store.Activity.Expire(tx, "", func(a store.Act) bool { return time.Since(a.At) > t.LogLife })
	return store.Refusals.Expire(tx, "", func(r store.Refusal) bool { return time.Since(r.At) > t.LogLife }) || acts
}

// dropEndedAccounts removes what sub-agents spent while they were being stopped, after their root had ended.
func dropEndedAccounts(tx *store.Tx) {
	active := map[string]bool{}
	for _, row := range store.Conversations.All(tx) {
		if run := row.Value.Run; run != nil {
			active[run.Account()] = true
		}
	}
	for _, w := range tx.Underway() {
		active[w.Account] = true
	}
	for _, row := range store.TreeUsage.All(tx) {
		if !active[row.Key] {
			store.TreeUsage.Delete(tx, row.Key)
		}
	}
}
