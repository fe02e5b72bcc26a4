package retention

import (
	"context"
	"errors"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/locales"
	"remora/runtime/background"
	"remora/runtime/inbox"
	"remora/store"
)

// confirmLife is short, so that a stray tap on an old card erases nothing.
const confirmLife = 10 * time.Minute

// Handlers returns /forget, and the buttons under its question.
func Handlers() inbox.Handlers {
	return inbox.Handlers{
		Commands: []inbox.Command{{Name: "forget", Order: 200, Handle: askToForget}},
		Actions:  map[string]inbox.Handler{"forget": confirmForget, "forget_cancel": cancelForget},
	}
}

func cancelForget(_ context.Context, t *inbox.Turn) error {
	t.Show(locales.New("forget.cancelled").Markdown(t.Language()))
	return nil
}

func mayForget(t *inbox.Turn) bool { return t.From.Role == chat.Owner || !t.Settings.Group }

func askToForget(_ context.Context, t *inbox.Turn) error {
	if !mayForget(t) {
		return locales.New("inbox.owners_only")
	}
	erase := t.Option(locales.New("forget.erase"), "forget", "")
	erase.Style = chat.Danger
	t.Then(func(tx *store.Tx) {
		menu := store.Menu{Conversation: t.Conversation, At: t.At, User: t.From.ID, Once: true, Expires: time.Now().Add(confirmLife)}
		buttons := tx.Offer(chat.NewToken(), menu, []store.Option{erase, t.Option(locales.New("forget.cancel"), "forget_cancel", "")})
		tx.Send(t.At, chat.Outgoing{Text: locales.New("forget.ask").Markdown(t.Language()), Buttons: buttons})
	})
	return nil
}

func confirmForget(_ context.Context, t *inbox.Turn) error {
	if !mayForget(t) {
		return locales.New("inbox.owners_only")
	}
	t.Show(locales.New("forget.working").Markdown(t.Language()))
	t.Then(func(tx *store.Tx) {
		now := time.Now()
		store.Erasing.Put(tx, store.Erasure{At: t.At, Asked: now})
		tx.Wake(store.KindForget, "", now)
	})
	return nil
}

const (
	// pollEvery is how often an erasure looks whether the chat's runs have stopped.
	pollEvery = 100 * time.Millisecond
	// cardGrace is how long the stopped runs' cards get to show their end.
	cardGrace = 3 * time.Second
	// recordsPerCommit keeps the erasure of a long history from holding up other chats.
	recordsPerCommit = 2000
)

// Eraser stops a chat's runs, and then erases its history, notes and files. It is safe for concurrent use once its fields are set.
type Eraser struct {
	Store      *store.Store
	Workspaces *workspace.Set
	Background background.Source
	// Release ends whatever else holds a chat's data or writes its files, such as background processes. It may be called again.
	Release []func(chat.ID)
	// Erase erases what a chat keeps outside its workspace and records. It may be called again; the chat is told its error.
	Erase []func(context.Context, chat.ID) error
	// Forget run in the commit that empties the chat's tables.
	Forget []func(*store.Tx)
	// ForgetShared remove the chat's part of the global scope.
	ForgetShared []func(*store.Tx, chat.ID)
}

// Handle is the handler of store.KindForget.
func (e *Eraser) Handle(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	var erasure store.Erasure
	err = e.Store.Read(ctx, work.Chat, func(tx *store.Tx) { erasure = store.Erasing.Get(tx) })
	if err != nil {
		return next, err
	}
	if erasure.Notice == "" {
		next, erasure, err = e.erase(ctx, work)
		if erasure.Notice == "" || err != nil {
			return next, err
		}
	}
	err = e.Store.Write(ctx, store.Global, func(tx *store.Tx) {
		for _, forget := range e.ForgetShared {
			forget(tx, work.Chat)
		}
	})
	if err == nil {
		err = e.Store.Wipe(ctx)
	}
	if err != nil {
		return next, err
	}
	return next, e.Store.Write(ctx, work.Chat, func(tx *store.Tx) {
		// If it has been asked for again meanwhile, it is still due.
		if store.Erasing.Get(tx).Notice != "" {
			store.Erasing.Put(tx, store.Erasure{})
			tx.SetDue(work.Kind, work.Key, time.Time{})
			tx.Send(erasure.At, chat.Outgoing{Text: erasure.Notice})
		}
	})
}

// erase deletes the files and then the records. If it gets that far, the erasure that it returns has a notice.
func (e *Eraser) erase(ctx context.Context, work store.Work) (next time.Time, done store.Erasure, err error) {
	for idle, more := false, true; more; {
		next, idle, err = e.whenIdle(ctx, work, func(tx *store.Tx, _ store.Erasure) { more = tx.ForgetSome(recordsPerCommit) })
		if !idle || err != nil {
			return next, done, err
		}
	}
	for _, release := range e.Release {
		release(work.Chat)
	}
	notice := locales.New("forget.done")
	err = workspace.NewCleaner(e.Workspaces.Open(work.Chat)).Erase(ctx)
	for _, erase := range e.Erase {
		err = errors.Join(err, erase(ctx, work.Chat))
	}
	if ctx.Err() != nil {
		return next, done, ctx.Err()
	} else if err != nil {
		notice = locales.New("forget.files_left").Nest("Reason", locales.Explain(err))
	}
	next, _, err = e.whenIdle(ctx, work, func(tx *store.Tx, erasure store.Erasure) {
		for _, forget := range e.Forget {
			forget(tx)
		}
		tx.ForgetContent()
		done = erasure
		done.Notice = notice.Markdown(store.Settings.Get(tx).Language)
		store.Erasing.Put(tx, done)
	})
	return next, done, err
}

// whenIdle calls then if nothing runs in the chat. Otherwise it stops what does, and returns when to look again.
func (e *Eraser) whenIdle(ctx context.Context, work store.Work, then func(*store.Tx, store.Erasure)) (next time.Time, idle bool, err error) {
	err = e.Store.Write(ctx, work.Chat, func(tx *store.Tx) {
		switch erasure := store.Erasing.Get(tx); {
		case erasure.Asked.IsZero():
		case e.stopRuns(tx, erasure), time.Since(erasure.Asked) < cardGrace && stillSending(tx):
			next = time.Now().Add(pollEvery)
		default:
			idle = true
			then(tx, erasure)
			return
		}
		tx.SetDue(work.Kind, work.Key, next)
	})
	return next, idle, err
}

// stillSending reports whether anything is still on its way to the chat.
func stillSending(tx *store.Tx) bool {
	behind := func(panel store.Row[string, store.Panel]) bool { return panel.Value.Shown != panel.Value.Version }
	return slices.ContainsFunc(store.Panels.All(tx), behind) || len(store.Outbox.All(tx)) > 0
}

// stopRuns withdraws what was queued before the erasure, and reports whether any run is still active.
func (e *Eraser) stopRuns(tx *store.Tx, erasure store.Erasure) (active bool) {
	tx.WithdrawUntil(erasure.Asked)
	for _, w := range e.Background.Underway(tx) {
		e.Background.Cancel(tx, w.ID)
		active = true
	}
	for _, row := range store.Conversations.All(tx) {
		for _, entry := range store.Events.After(tx, row.Key, 0, 0) {
			if event := entry.Value; event.Request != nil && event.Request.Terms.Origin != store.FromSchedule && !event.Received.After(erasure.Asked) {
				store.Events.Delete(tx, row.Key, entry.Seq)
			}
		}
		run := row.Value.Run
		if run != nil && !run.Stopping {
			tx.Post(row.Key, store.Event{Kind: store.EventStop, Run: run.ID, From: chat.User{Role: chat.Owner}})
		}
		active = active || run != nil
	}
	return active
}
