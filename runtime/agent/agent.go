// Package agent advances conversations. A run is a record, not a goroutine:
// Advance loads it, takes the next steps, saves after each, and returns as soon
// as the run has ended or waits.
package agent

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/access"
	"remora/runtime/background"
	"remora/runtime/billing"
	"remora/runtime/gate"
	"remora/runtime/model"
	"remora/runtime/outbox"
	"remora/store"
)

// Agent is safe for concurrent use once its fields are set.
type Agent struct {
	Store      *store.Store
	Gate       *gate.Gate
	Models     *model.Router
	Outbox     *outbox.Sender
	Access     *access.Access
	Billing    *billing.Accounts
	Log        *slog.Logger
	Background background.Source
	Prompts    []PromptHook
	// Skills may be nil.
	Skills Skills
	// MaxSteps is how many replies the model may give in one run.
	MaxSteps int
	// ContextTokens, if set, is every model's window in place of its own; a history is compacted before it fills that.
	ContextTokens int

	suspects suspects
	begun    sync.Map // store.Work → begun
}

// progressEvery paces the saving of tools' progress lines.
const progressEvery = 1500 * time.Millisecond

var errSuperseded = errors.New("a later advance has taken the conversation")

// turn is one Advance. Only its own goroutine touches conv; steps run on other
// goroutines and hand back a landing.
type turn struct {
	*Agent
	chat     chat.ID
	name     chat.ConversationID
	conv     store.Conversation
	settings store.Chat
	wake     time.Time

	// flying cancels the steps in flight, by call key; the model's key is "".
	flying   map[string]context.CancelFunc
	landed   chan landing
	progress sync.Map // call key → locales.Text
	draft    string   // of a preview that no message has completed yet
	heldBack string   // the call that was found to need those before it finished
	reported string   // the progress last told to the parent run
	alone    bool     // it holds the suspects' turn
	leaving  bool     // the bot is shutting down, or the next step belongs to another process
	// commitPause grows while the store refuses commits.
	commitPause time.Duration
	// discard holds messages whose spooled files go once the transaction commits.
	discard []chat.Outgoing
}

// landing is a finished step. Apply is nil if shutdown cut the step short.
type landing struct {
	key   string
	apply func(*store.Tx)
}

func (a *Agent) newTurn(work store.Work) *turn {
	return &turn{
		Agent: a, chat: work.Chat, name: chat.ConversationID(work.Key),
		flying: map[string]context.CancelFunc{}, landed: make(chan landing),
	}
}

// Advance is the handler of store.KindAdvance.
func (a *Agent) Advance(ctx context.Context, work store.Work, nudge <-chan struct{}) (time.Time, error) {
	t, err := a.claim(ctx, work)
	defer t.abort()
	for err == nil && (t.ready() || len(t.flying) > 0) {
		if t.ready() {
			err = t.launch(ctx, nudge)
		} else {
			err = t.await(ctx, nudge)
		}
		if errors.Is(err, errUnsaved) {
			err = t.mustSave(ctx, nil)
		}
	}
	if errors.Is(err, errSuperseded) {
		return time.Time{}, nil
	}
	return t.wake, err
}

// await blocks until a step lands, an event comes, a wait runs out or a tool reports progress.
func (t *turn) await(ctx context.Context, nudge <-chan struct{}) error {
	tick := time.NewTimer(progressEvery)
	defer tick.Stop()
	select {
	case step := <-t.landed:
		return t.land(ctx, step)
	case <-nudge:
		return t.save(ctx, nil)
	case <-tick.C:
		if until := earliestWait(t.conv.Run); t.noteProgress() || !until.IsZero() && until.Before(time.Now()) {
			return t.save(ctx, nil)
		}
		return nil
	}
}

func (t *turn) land(ctx context.Context, step landing) error {
	t.flying[step.key]()
	delete(t.flying, step.key)
	t.leaving = ctx.Err() != nil
	if step.apply == nil {
		return t.save(ctx, nil)
	}
	t.leaveSuspects()
	return t.mustSave(ctx, func(tx *store.Tx) {
		t.conv.Run.Interruptions = 0
		step.apply(tx)
	})
}

// fly runs a step on its own goroutine.
func (t *turn) fly(ctx context.Context, key string, step func(context.Context) func(*store.Tx)) {
	ctx, cancel := context.WithCancelCause(ctx)
	t.flying[key] = func() { cancel(errStopped) }
	go func() {
		growStack()
		t.landed <- landing{key, step(ctx)}
	}()
}

var errStopped = errors.New("stopped by the user")

// shutDown reports whether a step's context ended for a shutdown rather than a stop.
func shutDown(ctx context.Context) bool {
	return ctx.Err() != nil && !errors.Is(context.Cause(ctx), errStopped)
}

// abort ends the steps in flight when Advance fails. The next one finds them interrupted.
func (t *turn) abort() {
	for _, cancel := range t.flying {
		cancel()
	}
	for range t.flying {
		<-t.landed
	}
	t.leaveSuspects()
}

func (t *turn) say(tx *store.Tx, text locales.Text, rows ...[]store.Option) {
	t.send(tx, chat.Outgoing{Text: text.Markdown(t.settings.Language)}, rows...)
}

func (t *turn) send(tx *store.Tx, msg chat.Outgoing, rows ...[]store.Option) {
	if len(rows) > 0 {
		menu := store.Menu{Conversation: t.name, At: t.conv.At, User: t.conv.Run.Starter.ID, Once: len(msg.Files) == 0}
		// Going on with a scheduled task must not free it from the bounds that it was made under.
		if terms := t.conv.Run.Terms; terms.Origin == store.FromSchedule {
			terms.Recurring = false
			menu.Terms = terms
		}
		msg.Buttons = tx.Offer(chat.NewToken(), menu, rows...)
	}
	if run := t.conv.Run; run.Terms.Origin == store.FromSchedule {
		msg.Bulk, msg.For = true, run.Starter.ID
	}
	tx.Send(t.conv.At, msg)
}

func (t *turn) option(label, action, arg string, style chat.Style) store.Option {
	return store.Option{Label: locales.New(label).Plain(t.settings.Language), Style: style, Choice: store.Choice{Action: action, Arg: arg}}
}

// speaks reports whether a run's words go to the chat, rather than to a parent run or an API caller.
func speaks(run *store.Run) bool {
	return run.Terms.Origin != store.FromParent && run.Terms.Origin != store.FromAPI
}
