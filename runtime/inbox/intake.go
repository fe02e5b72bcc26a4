// Package inbox works through each conversation's arrivals in order: it runs
// commands and menu actions, fetches attachments, and passes requests to the
// agent. It runs apart from the agent, and downloads run apart from it, so
// commands answer during a busy run or a slow download.
package inbox

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/internal/workspace"
	"remora/locales"
	"remora/runtime/attachments"
	"remora/store"
)

const (
	mostAttempts = 3
	// Commits that the store refuses are tried again at these intervals.
	firstCommitPause, longestCommitPause = 250 * time.Millisecond, 5 * time.Second
)

// Intake is set up before the bot starts, and then safe for concurrent use.
type Intake struct {
	Store      *store.Store
	Workspaces *workspace.Set
	Adapters   map[string]chat.Adapter
	Packer     *attachments.Packer
	Log        *slog.Logger
	// Secrets are masked in all that passes.
	Secrets *secrets.Vault

	commands  []Command
	actions   map[string]Handler
	shortcuts []Shortcut
	// TooBig, if set, handles a turn with Oversized files in place of the notice.
	TooBig Handler
}

// Handler deals with a turn. What it queues with Turn.Then is saved together with
// the arrival's removal, so exactly once; anything else it does may repeat after
// a crash. Its error is told to the person.
type Handler func(ctx context.Context, t *Turn) error

// Command is a chat command. Its description is the sentence "command.<name>".
type Command struct {
	Name string
	// Order places it in the menu and in /help, lowest first.
	Order      int
	OwnersOnly bool
	Handle     Handler
}

// Shortcut sees a message after its files are fetched and before the agent does.
type Shortcut struct {
	// Wants must be quick and have no effect.
	Wants func(chat.Incoming) bool
	// Handle either deals with the turn and reports true, or passes it on, perhaps changed.
	Handle func(ctx context.Context, t *Turn) (done bool, err error)
}

// AddCommand adds a chat command.
func (in *Intake) AddCommand(c Command) {
	in.commands = append(in.commands, c)
	slices.SortStableFunc(in.commands, func(a, b Command) int { return a.Order - b.Order })
}

// AddAction adds the handler of the buttons and forms whose Choice names action.
func (in *Intake) AddAction(action string, handle Handler) {
	if in.actions == nil {
		in.actions = map[string]Handler{}
	}
	in.actions[action] = handle
}

// AddShortcut adds a shortcut, after those already there.
func (in *Intake) AddShortcut(s Shortcut) { in.shortcuts = append(in.shortcuts, s) }

// Commands lists the commands with their descriptions.
func (in *Intake) Commands(language string) []chat.Command {
	return in.CommandsFor(chat.Owner, language)
}

// CommandsFor lists those that a role may use.
func (in *Intake) CommandsFor(role chat.Role, language string) []chat.Command {
	var list []chat.Command
	for _, c := range in.commands {
		if c.OwnersOnly && role != chat.Owner {
			continue
		}
		list = append(list, chat.Command{Name: c.Name, Description: locales.New("command." + c.Name).Plain(language)})
	}
	return list
}

// Handle is the handler of store.KindIntake.
func (in *Intake) Handle(ctx context.Context, work store.Work, nudge <-chan struct{}) (time.Time, error) {
	for {
		t, next, err := in.claim(ctx, work)
		if t == nil || err != nil {
			return next, err
		}
		if err := in.process(ctx, t, nudge); err != nil {
			return time.Time{}, err
		}
	}
}

// claim returns the next turn, or else when one will be ready.
func (in *Intake) claim(ctx context.Context, work store.Work) (t *Turn, next time.Time, err error) {
	conv := chat.ConversationID(work.Key)
	err = in.Store.Update(ctx, work.Chat, func(tx *store.Tx) error {
		var entries []store.Entry[store.Arrival]
		entries, next = in.pick(tx, conv)
		if len(entries) == 0 {
			tx.SetDue(work.Kind, work.Key, next)
			return nil
		}
		entries[0].Value.Attempts++
		store.Arrivals.Put(tx, conv, entries[0].Seq, entries[0].Value)
		t = in.newTurn(tx, conv, entries)
		return nil
	})
	return t, next, err
}

func (in *Intake) process(ctx context.Context, t *Turn, nudge <-chan struct{}) error {
	t.unseal()
	failure := in.unlessGone(ctx, t.Chat, t.withdrawn, nudge, func(ctx context.Context) error { return in.route(ctx, t) })
	if wanted, early := errors.AsType[unfetched](failure); early {
		return in.save(ctx, t.Chat, func(tx *store.Tx) { beginFetch(tx, t.Conversation, t.entries[0].Seq, wanted) })
	}
	if t.postponed != nil {
		in.Log.Warn("a message will be tried again", "chat", t.Chat, "error", failure)
		return in.save(ctx, t.Chat, t.postponed)
	}
	if failure != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	if failure != nil {
		if _, expected := errors.AsType[locales.Text](failure); !expected && !errors.Is(failure, context.Canceled) {
			in.Log.Error("a message could not be handled", "chat", t.Chat, "error", failure)
			failure = locales.New("intake.failed").With("Reason", failure.Error())
		}
		t.then = nil
		t.Say(locales.Explain(failure))
	}
	err := in.save(ctx, t.Chat, func(tx *store.Tx) {
		if t.withdrawn(tx) {
			return
		}
		for _, entry := range t.entries {
			store.Arrivals.Delete(tx, t.Conversation, entry.Seq)
		}
		if first := t.entries[0]; first.Value.Retry.Told {
			endWait(tx, retryNotice(store.FetchKey(t.Conversation, first.Seq)), "outage.over")
		}
		if t.Typed {
			store.Forms.Delete(tx, t.Conversation)
		}
		for _, write := range t.then {
			write(tx)
		}
	})
	for i := 0; i < len(t.entries) && err == nil; i++ {
		in.DeleteSealed(t.Chat, t.entries[i].Value)
	}
	return err
}

// save commits what came of some work. While the store refuses, as on a full disk,
// it keeps trying: work that began afresh would be done twice, and count as interrupted.
func (in *Intake) save(ctx context.Context, id chat.ID, write func(*store.Tx)) error {
	for pause := firstCommitPause; ; pause = min(2*pause, longestCommitPause) {
		prepared := false
		err := in.Store.Update(context.WithoutCancel(ctx), id, func(tx *store.Tx) error {
			write(tx)
			prepared = tx.Err() == nil
			return nil
		})
		if err == nil || !prepared {
			return err
		}
		in.Log.Error("a message's outcome cannot be saved yet, and will wait", "chat", id, "error", err)
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

// unlessGone does work under a context that ends if /stop withdraws its arrival.
func (in *Intake) unlessGone(ctx context.Context, id chat.ID, gone func(*store.Tx) bool, nudge <-chan struct{}, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	watcher.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-nudge:
				_ = in.Store.View(ctx, id, func(tx *store.Tx) error {
					if gone(tx) {
						cancel()
					}
					return nil
				})
			}
		}
	})
	return work(ctx)
}

func (in *Intake) route(ctx context.Context, t *Turn) error {
	switch {
	case t.entries[0].Value.Attempts > mostAttempts:
		return locales.New("intake.set_aside")
	case t.Choice != nil && t.Choice.Action == store.ActionStopFetch:
		return stopFetch(t)
	case t.Choice != nil:
		if handle := in.actions[t.Choice.Action]; handle != nil {
			return handle(ctx, t)
		}
		return locales.New("press.stale")
	case t.Command == "":
		return in.request(ctx, t)
	}
	i := slices.IndexFunc(in.commands, func(c Command) bool { return c.Name == t.Command })
	switch {
	case i < 0:
		return locales.New("intake.unknown_command").Code("Command", "/"+t.Command)
	case in.commands[i].OwnersOnly && t.From.Role != chat.Owner:
		return locales.New("intake.owners_only")
	}
	return in.commands[i].Handle(ctx, t)
}
