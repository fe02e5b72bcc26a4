package agent

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/runtime/model"
	"remora/store"
	"remora/tools"
)

// thinker asks the model for one reply. It runs on its own goroutine with its own copy of the state.
type thinker struct {
	turn    *turn
	env     tools.Env
	loaded  []string
	briefed map[string]string
	window  window
	draft   string
}

func (t *turn) thinker(env tools.Env) *thinker {
	th := &thinker{
		turn: t, env: env, loaded: slices.Clone(t.conv.Loaded), briefed: map[string]string{},
		window: window{base: t.conv.Base}, draft: chat.NewToken(),
	}
	maps.Copy(th.briefed, t.conv.Briefed)
	return th
}

func (th *thinker) think(ctx context.Context) func(*store.Tx) {
	reply, err := th.ask(ctx)
	if err != nil && shutDown(ctx) {
		return nil
	}
	return func(tx *store.Tx) {
		t := th.turn
		th.window.save(tx, t.name)
		t.conv.Base, t.conv.Briefed = th.window.base, th.briefed
		t.conv.Run.Usage.Add(reply.Usage)
		switch {
		case t.conv.Run.Stopping:
			t.draft = th.draft
		case err != nil:
			t.Log.Error("the model failed", "chat", t.chat, "error", err)
			t.failModel(tx, err, th.draft)
		default:
			t.takeReply(tx, reply, th.draft)
		}
	}
}

func (th *thinker) ask(ctx context.Context) (model.Reply, error) {
	agent, env := th.turn.Agent, &th.env
	if env.Run.Starter.Role == chat.Stranger {
		return model.Reply{}, locales.New("refused.stranger")
	}
	if err := th.window.load(ctx, env); err != nil {
		return model.Reply{}, err
	}
	if env.Run.Steps == 0 {
		th.window.addContext(brief(ctx, env, th.briefed))
	}
	preview := func(string) {}
	if speaks(&env.Run) {
		update, stop := agent.Delivery.Preview(ctx, env.At, th.draft)
		defer stop()
		preview = update
	}
	for {
		req := prompt(env, th.loaded)
		req.Messages = th.window.messages(env.Workspace)
		reply, err := agent.Models.Stream(ctx, req, preview)
		failure, ok := errors.AsType[*model.Error](err)
		switch {
		case ok && failure.Fault == model.Overflow && th.window.halve():
		case ok && failure.Fault == model.Rejected && th.window.dropPictures():
		default:
			return reply, err
		}
		agent.Log.Warn("the model refused the history, which was cut down", "chat", env.Chat, "error", err)
	}
}

func (t *turn) failModel(tx *store.Tx, err error, draft string) {
	notice, button := locales.Explain(err), "button.retry"
	if failure, ok := errors.AsType[*model.Error](err); ok {
		notice = locales.New("model."+string(failure.Fault)).With("Detail", chat.Clip(failure.Detail, 300))
		if failure.Fault == model.NotSet {
			button = ""
		}
	}
	t.fail(tx, notice, button, draft)
}

func (t *turn) takeReply(tx *store.Tx, reply model.Reply, draft string) {
	run, msg := t.conv.Run, reply.Message
	run.Steps++
	msg.Role = transcript.Assistant
	text := strings.TrimSpace(msg.Text())
	if reply.Finish != model.Complete {
		// A call in a broken reply may be incomplete, and its provider data would no longer match.
		msg.Calls, msg.Native = nil, nil
	}
	if text != "" || len(msg.Calls) > 0 {
		t.openCalls(tx, msg)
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
	case len(msg.Calls) > 0:
	case text == "" && !sentFiles:
		t.fail(tx, locales.New("model.empty"), "button.retry", draft)
	default:
		t.end(tx, text, false)
	}
}
