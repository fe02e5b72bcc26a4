package agent_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/store"
	"remora/test/kit/rig"
)

func whole(req model.Request) string { return fmt.Sprint(req.Messages) }

func isSummary(req model.Request) bool { return strings.HasPrefix(req.System, "You condense") }

func TestCompactionAtEveryCutKeepsPairsFilesAndTheChecklist(t *testing.T) {
	// Each window size cuts the same conversation elsewhere; the model rejects a broken pair.
	for window := 1000; window <= 3400; window += 200 {
		scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
			r.Agent.ContextTokens = window
			r.Model.Script(rig.Calls(rig.Call("todo_write", `{"todos":[{"id":"1","text":"bake"}]}`), rig.Call("send_file", `{"path":"menu.txt"}`)))
			r.Model.Always(func(ctx context.Context, req model.Request) (model.Reply, error) {
				switch last := req.Messages[len(req.Messages)-1]; {
				case isSummary(req) && strings.Contains(whole(req), "always rhyme"):
					return rig.Says("The user said: always rhyme.")(ctx, req)
				case last.Role == transcript.User:
					return rig.Calls(act(strings.Repeat("x", 200), approvals.None, 0), act(last.Text(), approvals.None, 0))(ctx, req)
				}
				return rig.Says("turn over")(ctx, req)
			})
			r.Say("always rhyme")
			r.Await("turn over")
			for i := range 12 {
				r.Say(fmt.Sprint("turn ", i))
				r.Await("turn over")
			}
			requests := r.Model.Requests()
			last := whole(requests[len(requests)-1])
			for _, kept := range []string{"in brief:]\nThe user said: always rhyme", "menu.txt", "1 [pending] bake", "turn 11", "[Mode: auto]"} {
				if !strings.Contains(last, kept) {
					t.Fatalf("window %d lost %q:\n%s", window, kept, last)
				}
			}
			want(t, strings.Contains(last, "turn 0"), false)
		})
	}
}

func refusing(fault model.Fault, bad func(model.Request) bool) rig.Step {
	return func(ctx context.Context, req model.Request) (model.Reply, error) {
		if bad(req) {
			return model.Reply{}, &model.Error{Fault: fault}
		}
		return rig.Says("re: "+chat.Clip(rig.Last(req), 30))(ctx, req)
	}
}

func TestOverflowIsCompactedEvenWhenNoSummaryCanBeHad(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
		r.Model.Always(refusing(model.Overflow, func(req model.Request) bool { return isSummary(req) || len(whole(req)) > 9000 }))
		r.Say("call me Captain")
		r.Await("re: call me")
		for _, filler := range []string{"a", "b", "c", "d"} {
			r.Say(strings.Repeat(filler, 3000))
			r.Await("re: " + filler + filler)
		}
		r.Say(strings.Repeat("z", 30_000))
		r.Await("re: zz")
		requests := r.Model.Requests()
		want(t, strings.Contains(whole(requests[len(requests)-1]), "call me Captain"), true)
	})
}

func TestWhatAProviderRefusesIsRepairedOnce(t *testing.T) {
	for name, bad := range map[string]func(transcript.Message) bool{
		"provider data": func(m transcript.Message) bool { return m.Native != nil },
		"a call":        func(m transcript.Message) bool { return len(m.Calls) > 0 },
		"a text":        func(m transcript.Message) bool { return m.Role == transcript.Assistant && m.Text() == "cursed" },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
				r.Model.Script(rig.Calls(act("a", approvals.None, 0)), func(context.Context, model.Request) (model.Reply, error) {
					return model.Reply{Message: transcript.Message{Parts: []transcript.Part{{Text: "cursed"}}, Native: []byte("1")}}, nil
				})
				r.Model.Always(refusing(model.Rejected, func(req model.Request) bool {
					for _, msg := range req.Messages {
						if bad(msg) {
							return true
						}
					}
					return false
				}))
				r.Say("go")
				r.Await("cursed")
				r.Say("two")
				r.Await("re: two")
				asked := len(r.Model.Requests())
				r.Say("three")
				r.Await("re: three")
				want(t, len(r.Model.Requests()), asked+1)
			})
		})
	}
}

func TestRepairsThatDoNotHelpCostNoHistory(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
		r.Model.Script(rig.Calls(act("a", approvals.None, 0)))
		r.Say("go")
		r.Await("re: did a")
		r.Model.Always(refusing(model.Rejected, func(model.Request) bool { return true }))
		r.Say("two")
		r.Await("refused the request")
		r.Model.Always(nil)
		r.Say("three")
		r.Await("re: three")
		requests := r.Model.Requests()
		want(t, len(requests[len(requests)-1].Messages[1].Calls), 1)
	})
}

func TestABrokenHistoryIsRepairedOnLoad(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
		r.Records(func(tx *store.Tx) {
			store.History.Append(tx, "main", transcript.Message{Role: transcript.Tool, Results: []transcript.Result{{CallID: "lost"}}})
			store.History.Append(tx, "main", transcript.Message{Role: transcript.Assistant, Calls: []transcript.Call{act("a", 0, 0)}})
		})
		r.Say("hi")
		r.Await("re: hi")
		want(t, len(r.Model.Requests()), 1)
	})
}

func TestARunThatRepeatsItselfIsStopped(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig.Rig, e *effects) {
		r.Model.Always(func(ctx context.Context, req model.Request) (model.Reply, error) {
			return rig.Calls(act("ls", approvals.None, 0))(ctx, req)
		})
		r.Say("go")
		r.Await("repeating the same step")
		want(t, e.String(), "ls ls ls ls")
	})
}

func TestTheFirstQuestionOnABuildRequestIsTurnedBack(t *testing.T) {
	question := func() rig.Step {
		return rig.Calls(rig.Call("ask_user", `{"question":"Colour?","options":["Red","Blue"]}`))
	}
	for name, c := range map[string]struct {
		before  []string
		request string
		script  []rig.Step
		shown   bool
	}{
		"a build request":     {request: "Make me a site for my bakery", script: []rig.Step{question()}},
		"a list of questions": {request: "build a game", script: []rig.Step{rig.Says("Sure!\n1. Red?\n2. Big?")}},
		"the second question": {request: "build a game", script: []rig.Step{question(), question()}, shown: true},
		"after a write":       {request: "build a game", script: []rig.Step{rig.Calls(act("a", approvals.Low, 0)), question()}, shown: true},
		"another request":     {request: "make it happen", script: []rig.Step{question()}, shown: true},
		"a long request":      {request: "build a game " + strings.Repeat("x", 1500), script: []rig.Step{question()}, shown: true},
		"plan mode":           {before: []string{"/mode plan"}, request: "build a game", script: []rig.Step{question()}, shown: true},
		"a reply":             {before: []string{"what now?"}, request: "build a game", script: []rig.Step{question()}, shown: true},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
				for _, text := range c.before {
					r.Say(text)
					synctest.Wait()
				}
				r.Model.Script(c.script...)
				r.Say(c.request)
				synctest.Wait()
				shown := false
				for _, msg := range r.Messages() {
					shown = shown || msg.Text == "Colour?" || strings.Contains(msg.Text, "Big?")
				}
				requests := r.Model.Requests()
				want(t, shown, c.shown)
				want(t, c.shown || strings.Contains(whole(requests[len(requests)-1]), "Choose sensible defaults"), true)
			})
		})
	}
}

func TestTheChecklistIsOneMessageEditedLive(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
		r.Model.Script(
			rig.Calls(rig.Call("todo_write", `{"todos":[{"id":"a","text":"*mix*"},{"id":"b","text":"bake"}]}`), act("x", approvals.Low, 5)),
			rig.Calls(rig.Call("todo_write", `{"merge":true,"todos":[{"id":"a","status":"completed"}]}`)),
			rig.Calls(rig.Call("todo_read", `{}`)),
		)
		r.Say("go")
		first := r.Await("**Plan** (0/2)")
		time.Sleep(time.Minute)
		second := r.Await("**Plan** (1/2)")
		want(t, second.Ref, first.Ref)
		want(t, strings.Contains(second.Text, `✅ \*mix\*`), true)
		r.Await("re: a [completed] *mix*\nb [pending] bake")
	})
}
