package gate

import (
	"context"
	"errors"
	"time"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/ctxio"
	"remora/internal/transcript"
	"remora/runtime/attachments"
	"remora/store"
	"remora/tools"
)

// operator is whoever runs a command on the bot's machine.
var operator = chat.User{ID: "cli:operator", Name: "operator", Role: chat.Owner}

// OperatorEnv returns the surroundings for one call with no chat behind it. With no terms, nothing bounds it.
func (g *Gate) OperatorEnv(id chat.ID, terms store.Terms) tools.Env {
	terms.Origin = store.FromAPI
	run := &store.Run{ID: chat.NewToken(), Starter: operator, Started: time.Now(), Direct: true, Terms: terms}
	env := g.Env(id, store.Chat{Mode: string(approvals.Yolo)}, "main", store.Conversation{Run: run})
	env.Call = chat.NewToken()
	return env
}

// JudgeAsOperator is Judge for a call from the command line.
func (g *Gate) JudgeAsOperator(ctx context.Context, id chat.ID, call transcript.Call) Verdict {
	return g.Judge(ctx, g.OperatorEnv(id, store.Terms{}), call)
}

// RunAsOperator runs a call to its end with no chat and no run behind it. Typing
// the call counts as approving it, but the operator's deny rules still hold.
func (g *Gate) RunAsOperator(ctx context.Context, id chat.ID, call transcript.Call) Outcome {
	env := g.OperatorEnv(id, store.Terms{})
	return g.RunToEnd(ctx, env, call, g.Judge(ctx, env, call))
}

// RunToEnd runs a call in an OperatorEnv. Unless it is refused, it counts as approved.
func (g *Gate) RunToEnd(ctx context.Context, env tools.Env, call transcript.Call, v Verdict) Outcome {
	if v.Outcome == approvals.Refuse {
		return failure(v.Err)
	}
	for woken := (*tools.Woken)(nil); ; {
		out := g.Run(ctx, env, v, woken)
		for _, product := range out.Products {
			attachments.Discard(product.Message)
		}
		if out.Wait != nil && (out.Wait.Until.IsZero() || out.Wait.Question != nil || len(out.Wait.Children) > 0) {
			return failure(errors.New(call.Name + " waits for a person or another run, so it needs a chat with a running bot"))
		}
		if err := commitAsOperator(ctx, env, call, out); err != nil {
			return failure(err)
		}
		if out.Wait == nil {
			return out
		}
		if !ctxio.Sleep(ctx, time.Until(out.Wait.Until)) {
			return failure(ctx.Err())
		}
		woken = &tools.Woken{State: out.Wait.State}
	}
}

func commitAsOperator(ctx context.Context, env tools.Env, call transcript.Call, out Outcome) error {
	return env.Records.Write(context.WithoutCancel(ctx), func(tx *store.Tx) {
		if out.Commit != nil {
			out.Commit(tx)
		}
		if out.Wait == nil {
			store.Activity.Append(tx, "", store.ActivityEntry{
				At: time.Now(), Conversation: env.Conversation, Run: env.Run.ID, By: operator, Tool: call.Name,
				Args: chat.Clip(call.Args, 4000), State: out.State(), Took: time.Since(env.Run.Started), Result: chat.Clip(out.Text, 4000),
			})
		}
	})
}

func failure(err error) Outcome {
	return Outcome{Result: tools.Result{Text: err.Error(), Failed: true}, Err: err}
}
