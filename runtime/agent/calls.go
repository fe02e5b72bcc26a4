package agent

import (
	"cmp"
	"context"
	"slices"
	"time"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/outage"
	"remora/internal/transcript"
	"remora/locales"
	"remora/runtime/gate"
	"remora/runtime/scheduler"
	"remora/store"
	"remora/tools"
)

// mostParallel bounds one run's calls in flight.
const mostParallel = 8

// mostCalls bounds one reply, since each call's every step saves them all.
const mostCalls = 200

// ready reports whether there is a step to launch.
func (t *turn) ready() bool {
	run := t.conv.Run
	if run == nil || run.Stopping || t.leaving || !run.Held.IsZero() || t.conv.NoRoom.Pending() {
		return false
	}
	if len(run.Calls) == 0 {
		return len(t.flying) == 0 && !waitsForModel(run)
	}
	return t.nextCall() != nil
}

// nextCall returns a call that may be judged or resumed now. Calls take effect
// in the order given, except that neighbours which cannot disturb each other overlap.
func (t *turn) nextCall() *store.Call {
	calls := t.conv.Run.Calls
	if len(t.flying) >= mostParallel {
		return nil
	}
	for i := range calls {
		if calls[i].State == store.CallWoken && t.flying[calls[i].Key] == nil {
			return &calls[i]
		}
	}
	busy := false
	for i := range calls {
		switch call := &calls[i]; {
		case call.State == store.CallDone:
		case call.State == store.CallNew || call.State == store.CallCleared:
			if busy && t.heldBack == call.Key {
				return nil
			}
			return call
		case !call.Parallel:
			return nil
		default:
			busy = true
		}
	}
	return nil
}

// launch starts the next step: the model's reply or a call.
func (t *turn) launch(ctx context.Context, nudge <-chan struct{}) error {
	if stays, err := t.stays(ctx); err != nil {
		return err
	} else if !stays {
		t.leaving = true
		return t.save(ctx, nil)
	}
	if t.conv.Run.Interruptions >= interruptionsBeforeAlone && !t.alone {
		return t.joinSuspects(ctx, nudge)
	}
	if len(t.conv.Run.Calls) == 0 {
		t.fly(ctx, "", t.thinker(nil).think)
		return nil
	}
	env, err := t.surroundings()(ctx)
	if err != nil {
		return err
	}
	call := t.nextCall()
	env.Call = call.Key
	verdict := t.Gate.Judge(ctx, env, call.Call)
	if call.State == store.CallWoken && verdict.Tool != nil {
		t.runCall(ctx, env, verdict, &tools.Woken{State: call.Wait.State, Answer: call.Wait.Answer, Failed: call.Wait.Failed})
		return nil
	}
	return t.admit(ctx, env, call, verdict)
}

// stays reports whether the next step is this process's to take.
func (t *turn) stays(ctx context.Context) (bool, error) {
	if ctx.Err() != nil {
		return false, nil
	}
	var tool string
	if call := t.nextCall(); call != nil {
		tool = call.Name
	}
	return scheduler.HostOf(ctx).Keeps(ctx, tool)
}

// surroundings copies the run's state, and returns what makes an Env of that on any goroutine.
func (t *turn) surroundings() func(context.Context) (tools.Env, error) {
	run, conv, settings := *t.conv.Run, t.conv, t.settings
	run.Calls, run.Card, run.Products, run.Grants = nil, nil, nil, slices.Clone(run.Grants)
	conv.Run = &run
	return func(ctx context.Context) (_ tools.Env, err error) {
		// A role may have been taken away while the run waited.
		run.Starter.Role, err = t.Access.Role(ctx, run.Starter)
		return t.Gate.Env(t.chat, settings, t.name, conv), err
	}
}

// admit acts on the gate's verdict. The call is saved as started before it runs.
func (t *turn) admit(ctx context.Context, env tools.Env, call *store.Call, v gate.Verdict) error {
	if v.Outcome == approvals.Refuse && call.State != store.CallWoken && t.mayWaitForRoom(v.Err) {
		return t.save(ctx, func(*store.Tx) { t.waitForRoom(call) })
	}
	if v.Outcome == approvals.Refuse {
		t.Billing.Alert(ctx, v.Err)
		return t.save(ctx, func(tx *store.Tx) {
			t.tellDirect(tx, locales.Explain(v.Err).Markdown(t.settings.Language))
			t.finishCall(tx, call, chat.StepFailed, t.Gate.Mask(t.chat, v.Err.Error())+advice(v.Err))
		})
	}
	parallel := v.Risk == approvals.None || v.Tool.Parallel
	if !parallel && t.earlierUnfinished(call) {
		t.heldBack = call.Key
		if len(t.flying) > 0 {
			return nil
		}
		// The run was saved as busy, which the next advance would take for a crash.
		return t.save(ctx, nil)
	}
	cleared := call.State == store.CallCleared
	approved := cleared && call.Basis == v.Digest
	call.Risk, call.Basis, call.Repeatable, call.Parallel = v.Risk.String(), v.Digest, v.Repeatable, parallel
	if v.Outcome != approvals.Run && !approved {
		return t.ask(ctx, env, call, v, cleared && call.ApprovedBy != "")
	}
	// Counting it as in flight keeps a stop that this same commit absorbs from closing the run under it.
	key, stopped := call.Key, false
	t.flying[key] = func() { stopped = true }
	err := t.save(ctx, func(*store.Tx) {
		call.State, call.Began = store.CallStarted, time.Now()
		t.showStep(call, chat.StepRunning, "")
	})
	delete(t.flying, key)
	switch {
	case err != nil:
		return err
	case stopped:
		return t.save(ctx, nil)
	}
	t.runCall(ctx, env, v, nil)
	return nil
}

func (t *turn) earlierUnfinished(call *store.Call) bool {
	calls := t.conv.Run.Calls
	return calls[slices.IndexFunc(calls, unfinished)].Key != call.Key
}

func (t *turn) runCall(ctx context.Context, env tools.Env, v gate.Verdict, woken *tools.Woken) {
	env.Progress = func(line locales.Text) { t.progress.Store(env.Call, line) }
	t.fly(ctx, env.Call, func(ctx context.Context) func(*store.Tx) {
		out := t.Gate.Run(ctx, env, v, woken)
		if out.Failed && shutDown(ctx) {
			return nil
		}
		stopped := out.Failed && ctx.Err() != nil
		return func(tx *store.Tx) { t.takeOutcome(tx, t.call(env.Call), out, stopped) }
	})
}

func (t *turn) call(key string) *store.Call {
	calls := t.conv.Run.Calls
	return &calls[slices.IndexFunc(calls, func(c store.Call) bool { return c.Key == key })]
}

func (t *turn) takeOutcome(tx *store.Tx, call *store.Call, out gate.Outcome, stopped bool) {
	run := t.conv.Run
	t.progress.Delete(call.Key)
	run.Changed = run.Changed || out.Changed
	run.MayAsk = run.MayAsk || !out.Failed && call.Risk != approvals.None.String()
	if out.Changed && !out.Failed {
		t.conv.NoRoom = outage.Wait{}
	}
	call.Usage.Add(out.Usage)
	t.spend(tx, out.Usage)
	t.conv.Outside = t.conv.Outside || out.Outside
	t.load(out.Load)
	if out.Commit != nil {
		out.Commit(tx)
	}
	t.takeProducts(tx, out)
	switch {
	case out.Stale:
		call.State, call.Basis = store.CallCleared, ""
	case stopped:
		t.finishCall(tx, call, chat.StepDenied, "Interrupted: the user stopped this call while it ran, so it may be partly done.")
	case out.Wait != nil && out.Wait.Question != nil && !run.MayAsk:
		run.MayAsk = true
		t.finishCall(tx, call, chat.StepDenied, buildFirst)
	case out.Wait != nil:
		t.park(tx, call, out.Wait)
	case call.Repeatable && call.State == store.CallStarted && t.mayWaitForRoom(out.Err):
		t.waitForRoom(call)
	case out.Err != nil:
		t.tellDirect(tx, locales.Explain(out.Err).Markdown(t.settings.Language))
		t.finishCall(tx, call, chat.StepFailed, out.Text+advice(out.Err))
	default:
		if len(out.Files) == 0 && out.Commit == nil {
			out.Say = cmp.Or(out.Say, chat.Escape(out.Text))
		}
		t.tellDirect(tx, out.Say)
		t.finishCall(tx, call, out.State(), out.Text)
	}
}

// tellDirect speaks for a call that was made by button, which no model will report on.
func (t *turn) tellDirect(tx *store.Tx, markdown string) {
	if run := t.conv.Run; run.Direct && speaks(run) && markdown != "" {
		t.send(tx, chat.Outgoing{Text: markdown})
	}
}

// finishCall gives a call its result, on the card and in the activity log too.
func (t *turn) finishCall(tx *store.Tx, call *store.Call, state chat.StepState, result string) {
	run := t.conv.Run
	if wait := call.Wait; state == chat.StepDenied && wait != nil && wait.Abandon != "" {
		tx.Wake(wait.Abandon, wait.State, time.Now())
	}
	call.State, call.Wait = store.CallDone, nil
	call.Result, call.Failed = cmp.Or(result, "(no output)"), state != chat.StepDone
	took := t.showStep(call, state, result)
	call.Usage.Add(run.Unbilled)
	run.Unbilled = transcript.Usage{}
	var cost *float64
	if call.Usage.Unpriced == 0 {
		cost = new(call.Usage.Dollars)
	}
	store.Activity.Append(tx, "", store.ActivityEntry{
		At: time.Now(), Conversation: t.name, Run: run.ID, Turn: store.History.Last(tx, t.name), By: run.Starter,
		Tool: call.Name, Args: chat.Clip(t.Gate.Mask(t.chat, call.Args), 4000), Risk: call.Risk, ApprovedBy: call.ApprovedBy,
		State: state, Took: took, Result: chat.Clip(result, 4000), Usage: call.Usage, Cost: cost,
	})
}
