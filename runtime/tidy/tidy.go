// Package tidy removes a chat's records once they have served their purpose.
package tidy

import (
	"context"
	"time"

	"remora/store"
)

const (
	day = 24 * time.Hour
	// Platforms redeliver an event for about a day at most.
	seenLife = 3 * day
	// An expired menu is kept a while, so that a press can be told "expired" rather than "unknown".
	cardLife     = 7 * day
	runLife      = 30 * day
	spendingLife = 31 * day
	// The activity log keeps its newest entries.
	activityKept = 5000
)

// Tidy is safe for concurrent use once its fields are set.
type Tidy struct {
	Store *store.Store
	// Also are further chores, run outside any transaction.
	Also []func(ctx context.Context, work store.Work) error
}

// Handle is the handler of store.KindTidy. It runs daily while the chat has anything left to expire.
func (t *Tidy) Handle(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	for _, chore := range t.Also {
		if err := chore(ctx, work); err != nil {
			return next, err
		}
	}
	err = t.Store.Update(ctx, work.Chat, func(tx *store.Tx) error {
		left := store.Seen.DeleteIf(tx, func(at time.Time) bool { return time.Since(at) > seenLife }) +
			store.Menus.DeleteIf(tx, func(m store.Menu) bool { return time.Since(m.Expires) > cardLife }) +
			store.Posts.DeleteIf(tx, func(p store.Posted) bool { return time.Since(p.At) > cardLife }) +
			store.Panels.DeleteIf(tx, func(p store.Panel) bool { return time.Since(p.Changed) > cardLife }) +
			store.Uploads.DeleteIf(tx, func(u store.Upload) bool { return time.Now().After(u.Expires) }) +
			store.Forms.DeleteIf(tx, func(f store.Form) bool { return time.Since(f.Expires) > day }) +
			store.Films.DeleteIf(tx, func(f store.Film) bool { return time.Since(f.Submitted) > runLife }) +
			store.CarriedFiles.DeleteIf(tx, func(c store.Carried) bool { return time.Since(c.At) > runLife }) +
			store.Workflows.DeleteIf(tx, func(w store.Workflow) bool { return !w.Ended.IsZero() && time.Since(w.Ended) > runLife }) +
			store.Runs.DeleteIf(tx, func(r store.RunSummary) bool { return time.Since(r.Ended) > runLife })
		tx.DropAsides()
		dropEndedAccounts(tx)
		store.Spending.DeleteIf(tx, func(s store.Spent) bool { return time.Since(s.Day) > spendingLife })
		store.Activity.Trim(tx, "", activityKept)
		if left > 0 {
			next = time.Now().Add(day)
		}
		tx.SetDue(work.Kind, work.Key, next)
		return nil
	})
	return next, err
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
