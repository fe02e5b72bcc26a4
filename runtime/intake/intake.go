// Package intake works through each conversation's arrivals in order: it runs
// commands and menu actions, fetches attachments, and passes requests to the
// agent. It runs apart from the agent, so commands answer during a busy run.
package intake

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/locales"
	"remora/runtime/parcel"
	"remora/store"
)

const (
	// An album's messages come one by one with no end mark; it is whole after this much quiet.
	albumQuiet   = time.Second
	mostAttempts = 3
)

// Intake is set up before the bot starts, and then safe for concurrent use.
type Intake struct {
	Store      *store.Store
	Workspaces *workspace.Set
	Adapters   map[string]chat.Adapter
	Post       *parcel.Post
	Log        *slog.Logger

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
	// Confidential keeps its argument, and the message after it, out of the database.
	Confidential bool
	Handle       Handler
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
		entries := firstGroup(store.Arrivals.After(tx, conv, 0, 0))
		if len(entries) > 0 && entries[0].Value.Message.Album != "" {
			next = entries[len(entries)-1].Value.Received.Add(albumQuiet)
		}
		if len(entries) == 0 || next.After(time.Now()) {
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

// firstGroup returns the first arrival with the rest of its album.
func firstGroup(entries []store.Entry[store.Arrival]) []store.Entry[store.Arrival] {
	if len(entries) == 0 || entries[0].Value.Message.Album == "" {
		return entries[:min(len(entries), 1)]
	}
	album := entries[0].Value.Message.Album
	return slices.DeleteFunc(entries, func(e store.Entry[store.Arrival]) bool { return e.Value.Message.Album != album })
}

func (in *Intake) process(ctx context.Context, t *Turn, nudge <-chan struct{}) error {
	unsealing := in.unseal(t)
	turnCtx, cancel := context.WithCancel(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		in.watch(turnCtx, t, nudge, cancel)
	}()
	failure := func() error {
		defer cancel()
		if unsealing != nil {
			return unsealing
		}
		return in.route(turnCtx, t)
	}()
	<-watched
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
	err := in.Store.Update(context.WithoutCancel(ctx), t.Chat, func(tx *store.Tx) error {
		if t.withdrawn(tx) {
			return nil
		}
		for _, entry := range t.entries {
			store.Arrivals.Delete(tx, t.Conversation, entry.Seq)
		}
		if t.Typed {
			store.Forms.Delete(tx, t.formIn)
		}
		for _, write := range t.then {
			write(tx)
		}
		return nil
	})
	for i := 0; i < len(t.entries) && err == nil; i++ {
		in.Shred(t.Chat, t.entries[i].Value)
	}
	return err
}

// watch cancels a turn that /stop withdraws.
func (in *Intake) watch(ctx context.Context, t *Turn, nudge <-chan struct{}, cancel func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-nudge:
			_ = in.Store.View(ctx, t.Chat, func(tx *store.Tx) error {
				if t.withdrawn(tx) {
					cancel()
				}
				return nil
			})
		}
	}
}

func (in *Intake) route(ctx context.Context, t *Turn) error {
	switch {
	case t.entries[0].Value.Attempts > mostAttempts:
		return locales.New("intake.set_aside")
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
