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
	// The logs keep their newest entries.
	activityKept = 5000
	refusalsKept = 100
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
		forgetChildren(tx)
		left := store.Seen.DeleteIf(tx, func(at time.Time) bool { return time.Since(at) > seenLife }) +
			store.Menus.DeleteIf(tx, func(m store.Menu) bool { return time.Since(m.Expires) > cardLife }) +
			store.Posts.DeleteIf(tx, func(p store.Posted) bool { return time.Since(p.At) > cardLife }) +
			store.Panels.DeleteIf(tx, func(p store.Panel) bool { return time.Since(p.Changed) > cardLife }) +
			store.Uploads.DeleteIf(tx, func(u store.Upload) bool { return time.Now().After(u.Expires) }) +
			store.CarriedFiles.DeleteIf(tx, func(c store.Carried) bool { return time.Since(c.At) > runLife }) +
			store.Runs.DeleteIf(tx, func(r store.RunSummary) bool { return time.Since(r.Ended) > runLife })
		store.Spending.DeleteIf(tx, func(s store.Spent) bool { return time.Since(s.Day) > spendingLife })
		store.Activity.Trim(tx, "", activityKept)
		store.Refusals.Trim(tx, "", refusalsKept)
		if left > 0 {
			next = time.Now().Add(day)
		}
		tx.SetDue(work.Kind, work.Key, next)
		return nil
	})
	return next, err
}

// forgetChildren removes the conversations of sub-agents whose runs are about to be forgotten.
func forgetChildren(tx *store.Tx) {
	for _, row := range store.Runs.All(tx) {
		if run := row.Value; run.Terms.Parent != nil && time.Since(run.Ended) > runLife {
			store.History.Trim(tx, run.Conversation, 0)
			store.Checklists.Delete(tx, run.Conversation)
			store.Conversations.Delete(tx, run.Conversation)
		}
	}
}
