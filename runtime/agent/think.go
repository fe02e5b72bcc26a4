package agent

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime/debug"
	"strconv"
	"time"

	"remora/internal/chat"
	"remora/internal/outage"
	"remora/internal/transcript"
	"remora/locales"
	"remora/runtime/billing"
	"remora/runtime/model"
	"remora/store"
	"remora/tools"
)

// thinker asks the model for one reply. It runs on its own goroutine with its own copy of the state.
type thinker struct {
	turn         *turn
	surroundings func(context.Context) (tools.Env, error)
	env          tools.Env
	briefed      map[string]string
	window       window
	draft        string
	// spent includes summaries and failed attempts.
	spent transcript.Usage
	began time.Time
	// chosen is the chat's choice of model as the step began.
	chosen string
	// down is the passing failure that has ended the step.
	down *model.Error
	// hosted is the model that these owners could let take over meanwhile.
	hosted string
	owners []chat.User
}

// thinker readies a step. Unsaved are the history's newest entries, if their commit may still be under way.
func (t *turn) thinker(unsaved []store.Entry[transcript.Message]) *thinker {
	th := &thinker{
		turn: t, surroundings: t.surroundings(), briefed: map[string]string{}, began: time.Now(), chosen: t.settings.Model,
		window: window{base: t.conv.Base, summary: t.conv.Summary, entries: unsaved}, draft: cmp.Or(t.draft, chat.NewToken()),
	}
	if waited := t.conv.Run.Outage; waited != nil {
		th.draft = waited.Draft
	}
	t.draft = ""
	maps.Copy(th.briefed, t.conv.Briefed)
	return th
}

func (th *thinker) think(ctx context.Context) func(*store.Tx) {
	reply, err := th.ask(ctx)
	if err != nil && shutDown(ctx) {
		return nil
	}
	if th.down != nil && !th.env.Run.MayLeave {
		th.hosted = th.turn.Models.HostedFallback(th.env.Settings.Model)
		if th.hosted != "" {
			th.owners, _ = th.turn.approvers(ctx, th.env.At.Platform) // without them the request only waits
		}
	}
	return func(tx *store.Tx) {
		t := th.turn
		th.window.save(tx, t.name)
		t.conv.Base, t.conv.Summary, t.conv.Briefed = th.window.base, th.window.summary, th.briefed
		t.conv.Run.Unbilled = th.spent
		t.spend(tx, th.spent)
		capped, isCap := errors.AsType[*billing.Capped](err)
		switch {
		case t.conv.Run.Stopping:
			t.draft = th.draft
		case isCap:
			t.stopAtCap(tx, capped)
		case th.down != nil && th.waitForModel(tx, th.down):
		case err != nil:
			t.Log.Error("a reply could not be had", "chat", t.chat, "error", err)
			t.failModel(tx, err, th.draft)
		default:
			t.endOutage(tx, "outage.over")
			t.takeReply(tx, reply, th.draft)
		}
	}
}

func (th *thinker) ask(ctx context.Context) (_ model.Reply, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			th.turn.Log.Error("asking the model panicked", "panic", fault, "stack", string(debug.Stack()))
			err = locales.New("run.fault")
		}
	}()
	if th.env, err = th.surroundings(ctx); err != nil {
		return model.Reply{}, err
	}
	env := &th.env
	if env.Run.Starter.Role == chat.Stranger {
		return model.Reply{}, locales.New("refused.stranger")
	}
	if err := th.window.load(ctx, env); err != nil {
		return model.Reply{}, err
	}
	preview := func(string) {}
	if speaks(&env.Run) {
		update, stop := th.turn.Outbox.Preview(ctx, env.At, th.draft)
		defer stop()
		preview = func(soFar string) { update(echoedNotes.ReplaceAllString(soFar, "")) }
	}
	req := th.turn.prompt(env)
	compacted := th.compactIfFull(ctx, req)
	if env.Run.Steps == 0 || compacted {
		th.window.addContext(th.turn.brief(ctx, env, th.briefed))
	}
	return th.insist(ctx, req, preview)
}

// call asks the model and keeps account of what that cost.
func (th *thinker) call(ctx context.Context, req model.Request, preview func(string)) (model.Reply, error) {
	if th.down != nil {
		return model.Reply{}, th.down
	}
	req.Chat, req.MayLeave, req.Waits = th.env.Chat, th.env.Run.MayLeave, true
	reply, err := th.metered(ctx, req, preview)
	th.down = passing(err)
	return reply, err
}

func (t *turn) failModel(tx *store.Tx, err error, draft string) {
	notice, button := locales.Explain(err), "button.retry"
	if failure, ok := errors.AsType[*model.Error](err); ok {
		notice = locales.New("model."+string(failure.Fault)).With("Detail", chat.Clip(failure.Detail, 300))
		switch {
		case failure.Fault == model.NotSet && len(t.Models.Order) > 0:
			notice = locales.New("model.gone").Code("Model", failure.Detail)
		case failure.Fault == model.NotSet:
			button = ""
		case failure.Passing() && failure.RetryAfter > outage.Patience:
			notice = locales.New("outage.too_long").With("Minutes", minutes(failure.RetryAfter))
		}
	}
	if run := t.conv.Run; run.Terms.Origin == store.FromSchedule {
		notice = locales.New("outage.task_failed").With("Task", chat.Clip(run.Request, 80)).Nest("Reason", notice)
	}
	t.fail(tx, notice, button, draft)
}

func (t *turn) takeReply(tx *store.Tx, reply model.Reply, draft string) {
	run, msg := t.conv.Run, reply.Message
	run.Steps++
	if !reply.Notice.IsZero() && speaks(run) {
		t.say(tx, reply.Notice)
	}
	msg.Role = transcript.Assistant
	text := spoken(msg.Text())
	tooMany := len(msg.Calls) > mostCalls
	if reply.Finish != model.Complete || tooMany {
		// A call in a broken reply may be incomplete, and its provider data would no longer match.
		msg.Calls, msg.Native = nil, nil
	}
	if text != "" || len(msg.Calls) > 0 {
		t.openCalls(tx, msg)
	}
	if !run.MayAsk && len(msg.Calls) == 0 && onlyQuestions(text) {
		run.MayAsk = true
		store.History.Append(tx, t.name, transcript.Message{Role: transcript.User, Parts: []transcript.Part{{Text: "[" + buildFirst + "]", Context: true}}})
		t.draft = draft
		return
	}
	sentFiles := len(msg.Calls) == 0 && t.sendProducts(tx)
	if text != "" && speaks(run) {
		t.send(tx, chat.Outgoing{Text: text, Draft: draft})
		draft = ""
	}
	switch {
	case reply.Finish == model.CutOff:
		t.fail(tx, locales.New("model.cut_off"), "button.continue", draft)
	case reply.Finish == model.Blocked:
		t.fail(tx, locales.New("model.blocked"), "", draft)
	case reply.Finish == model.Malformed:
		t.fail(tx, locales.New("model.malformed"), "button.retry", draft)
	case tooMany:
		t.fail(tx, locales.New("run.too_many_calls").With("Limit", strconv.Itoa(mostCalls)), "button.retry", draft)
	case len(msg.Calls) > 0:
	case text == "" && !sentFiles:
		t.fail(tx, locales.New("model.empty"), "button.retry", draft)
	default:
		t.end(tx, text, false)
	}
}
