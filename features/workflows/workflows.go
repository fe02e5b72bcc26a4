// Package workflows moves background work on when its runs change, and takes the presses of its buttons.
package workflows

import (
	"context"
	"strings"
	"time"

	"remora/features/workflows/workflow"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/runtime/scheduler"
	"remora/store"
)

// Handler returns the handler of store.KindWorkflow.
func Handler(records *store.Store, settings workflow.Settings) scheduler.Handler {
	return func(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
		err = records.Update(ctx, work.Chat, func(tx *store.Tx) error {
			next = workflow.Advance(tx, work.Key, settings)
			tx.SetDue(work.Kind, work.Key, next)
			return nil
		})
		return next, err
	}
}

// Press is the handler of workflow.Action.
func Press(_ context.Context, t *inbox.Turn) error {
	typed := ""
	if t.Typed {
		typed = strings.TrimSpace(t.Text)
	} else if workflow.WantsHint(t.Choice.Arg) {
		t.Expect(*t.Choice, false)
	}
	t.Then(func(tx *store.Tx) {
		switch {
		case workflow.Press(tx, t.Choice.Arg, typed, t.From):
		case t.Typed:
			// The node was repaired meanwhile, so this is an ordinary message.
			tx.Post(t.Conversation, inbox.Plain(t.Incoming))
		default:
			tx.Send(t.At, chat.Outgoing{Text: locales.New("press.stale").Markdown(t.Language())})
		}
	})
	return nil
}
