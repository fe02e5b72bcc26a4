package inbox

import (
	"context"
	"errors"
	"time"

	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/internal/workspace"
	"remora/locales"
	"remora/store"
)

// mostAttempts is how often an arrival's handling may begin. One that kills the process is then set aside.
const mostAttempts = 3

// worker turns a conversation's arrivals into turns, and has them handled one at a time.
type worker struct {
	records    records
	adapters   map[string]chat.Adapter
	workspaces *workspace.Set
	vault      *secrets.Vault
	router     *router
}

// handle is the handler of store.KindIntake.
func (w worker) handle(ctx context.Context, work store.Work, nudge <-chan struct{}) (time.Time, error) {
	for {
		t, next, err := w.claim(ctx, work)
		if t == nil || err != nil {
			return next, err
		}
		if err := w.process(ctx, t, nudge); err != nil {
			return time.Time{}, err
		}
	}
}

// claim returns the next turn, or else when one will be ready.
func (w worker) claim(ctx context.Context, work store.Work) (t *Turn, next time.Time, err error) {
	conv := chat.ConversationID(work.Key)
	err = w.records.Write(ctx, work.Chat, func(tx *store.Tx) {
		var entries []queued
		entries, next = w.pick(tx, conv)
		if len(entries) == 0 {
			tx.SetDue(work.Kind, work.Key, next)
			return
		}
		entries[0].Value.Attempts++
		first := entries[0].Value
		store.Arrivals.Put(tx, conv, entries[0].Seq, first)
		t = &Turn{
			Incoming: first.Message, ID: first.ID, Chat: work.Chat, Conversation: conv, Settings: store.Settings.Get(tx),
			Workspace: w.workspaces.Open(work.Chat).ForGuest(first.Message.From.Role == chat.Guest),
			Adapter:   w.adapters[first.Message.At.Platform], records: w.records, vault: w.vault, entries: entries,
		}
		t.Choice, t.Typed = choiceOf(tx, conv, first)
	})
	return t, next, err
}

// process runs a turn's handler, and saves what came of it.
func (w worker) process(ctx context.Context, t *Turn, nudge <-chan struct{}) error {
	handle := failing(locales.New("inbox.set_aside"))
	if t.entries[0].Value.Attempts <= mostAttempts {
		handle, _ = w.router.route(t.Incoming, t.Choice)
	}
	failure := w.records.unlessWithdrawn(ctx, t.Chat, t.withdrawn, nudge, func(ctx context.Context) error { return handle(ctx, t) })
	switch wanted, early := errors.AsType[unfetched](failure); {
	case early:
		return w.records.writeOutcome(ctx, t.Chat, func(tx *store.Tx) { beginFetch(tx, t.Conversation, t.entries[0].Seq, wanted) })
	case t.postponed != nil:
		w.records.log.Warn("a message will be tried again", "chat", t.Chat, "error", failure)
		return w.records.writeOutcome(ctx, t.Chat, t.postponed)
	case failure != nil && ctx.Err() != nil:
		return ctx.Err()
	case failure != nil:
		if _, expected := errors.AsType[locales.Text](failure); !expected && !errors.Is(failure, context.Canceled) {
			w.records.log.Error("a message could not be handled", "chat", t.Chat, "error", failure)
			failure = locales.New("inbox.failed").With("Reason", failure.Error())
		}
		t.then = nil
		t.Say(locales.Explain(failure))
	}
	if err := w.records.writeOutcome(ctx, t.Chat, t.finish); err != nil {
		return err
	}
	deleteSealed(w.workspaces, t)
	return nil
}

// finish takes the turn off the queue and makes its writes, unless it has been withdrawn meanwhile.
func (t *Turn) finish(tx *store.Tx) {
	if t.withdrawn(tx) {
		return
	}
	for _, entry := range t.entries {
		store.Arrivals.Delete(tx, t.Conversation, entry.Seq)
	}
	if first := t.entries[0]; first.Value.Retry.Told {
		endNotice(tx, retryNotice(store.FetchKey(t.Conversation, first.Seq)), "outage.over")
	}
	if t.Typed {
		Forms.Delete(tx, t.Conversation)
	}
	for _, write := range t.then {
		write(tx)
	}
}

func (t *Turn) withdrawn(tx *store.Tx) bool {
	_, there := store.Arrivals.Get(tx, t.Conversation, t.entries[0].Seq)
	return !there
}
