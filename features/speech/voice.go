// Package speech turns a voice note into the words of its message.
package speech

import (
	"context"
	"slices"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/pricing"
	"remora/locales"
	"remora/media"
	"remora/runtime/billing"
	"remora/runtime/inbox"
	"remora/store"
)

// Listener transcribes a file of the job's workspace.
type Listener func(ctx context.Context, job *media.Job, till pricing.Till, path string) (string, error)

type shortcut struct {
	money  *billing.Accounts
	listen Listener
}

// Add has voice notes transcribed before the agent sees them.
func Add(in *inbox.Intake, accounts *billing.Accounts, listen Listener) {
	in.AddShortcut(inbox.Shortcut{Wants: spoken, Handle: shortcut{accounts, listen}.handle})
}

func spoken(msg chat.Incoming) bool {
	return slices.ContainsFunc(msg.Files, func(file chat.Attachment) bool { return file.Kind == chat.Voice })
}

func (s shortcut) handle(ctx context.Context, t *inbox.Turn) (bool, error) {
	job := &media.Job{Workspace: t.Workspace}
	defer job.Close()
	tab, began := s.money.Tab(t.Chat, t.At, &store.Run{Starter: t.From}), time.Now()
	record := func(tx *store.Tx) { billing.RecordPerson(tx, t.From, tab.Spent) }
	t.Then(record)
	for i := range t.Items {
		item := &t.Items[i]
		for j, file := range item.Files {
			if item.Quoted || file.Sent != chat.Voice || file.Problem != "" {
				continue
			}
			text, err := s.listen(ctx, job, tab, file.Path)
			if err != nil && (ctx.Err() != nil || t.Postpone(began, err, locales.New("retry.voice"), record)) {
				return false, err
			}
			if err != nil {
				// The recording stays known, so that a typed message can still refer to it.
				event := t.Event()
				event.Kind = store.EventNote
				t.Post(event)
				t.Say(locales.Explain(err))
				return true, nil
			}
			item.Text = strings.TrimSpace(item.Text + "\n" + text)
			item.Files[j].Facts, item.Files[j].Load = "a voice note; its words are the message", nil
		}
	}
	return false, nil
}
