package workflows

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"remora/approvals"
	"remora/internal/chat"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/store"
	"remora/test/kit/rig"
	"remora/tools/outside"
)

var total = obj{"type": "object", "properties": obj{"total": obj{"type": "integer"}}, "required": []string{"total"}}

func TestADiamond(t *testing.T) {
	with(t, func(b *bot) {
		left, releaseLeft := held(rig.Says("left \"half\"\n[of it]"))
		right, releaseRight := held(rig.Says("Here:\n```json\n{\"total\": 7}\n```"))
		b.script("b", left)
		b.script("c", right)
		nodes := diamond()
		nodes[2]["output_schema"] = total
		id := b.submit(nodes...)
		b.want(b.only("🧩").Plain(), "**Report** (1/4)\n✅ a\n⏳ b\n⏳ c\n⬜ d")
		b.want(b.told("c"), `"a": "a output"`, `"required":["total"]`)

		releaseLeft()
		b.want(b.do("get_workflow_run", obj{"workflow_id": id}), "running", "- c: running", "- d: pending")
		releaseRight()
		b.want(b.told("d"), `"b": "left \"half\"\n[of it]"`, `"c": {"total":7}`)
		if strings.Contains(b.told("d"), "a output") {
			t.Error("d was given the output of a")
		}
		b.want(b.only("🧩").Plain(), "(4/4)")
		if notice := b.only("Finished"); notice.Text != "✅ Finished: **Report**\n\nd output" {
			t.Errorf("the notice is %q", notice.Text)
		}
		b.want(b.do("get_run", obj{"run_id": id + "/c"}), `Output: {"total":7}`)
		b.wantIdle()
	})
}

func TestAWrongOutputGetsOneMoreTry(t *testing.T) {
	with(t, func(b *bot) {
		b.script("mends", rig.Says(`{"total":"seven"}`), rig.Says(`{"total":7}`))
		b.script("stubborn", rig.Says("seven"), rig.Says(`{}`))
		b.script("wordy", rig.Says(strings.Repeat("word ", 5000)))
		mends, stubborn := node("mends"), node("stubborn", "mends", "wordy")
		mends["output_schema"], stubborn["output_schema"] = total, rig.Call("", total).Args
		b.submit(mends, node("wordy"), stubborn)
		b.want(b.told("mends"), "cannot be used", "/properties/total")
		b.want(b.told("wordy"), "save the bulk in a file")
		b.want(b.told("stubborn"), "not JSON", `"mends": {"total":7}`)
		b.want(b.only("**stubborn** failed").Plain(), "not in the form asked for", "total")
		b.wantRuns(map[string]int{"mends": 2, "stubborn": 2})
	})
}

// paused returns a diamond whose node b has failed, and its card.
func (b *bot) paused() (string, rig.Message) {
	b.script("b", fails)
	id := b.submit(diamond()...)
	b.want(b.only("🧩").Plain(), "✅ a\n⚠️ b\n✅ c\n⬜ d", "Paused")
	return id, b.only("**b** failed")
}

func TestRepairButtons(t *testing.T) {
	t.Run("retry", func(t *testing.T) {
		with(t, func(b *bot) {
			_, card := b.paused()
			b.want(card.Text, "quota")
			b.Restart()
			b.want(b.TapAs(rig.Member, card, "Try again"), "person who asked")
			b.script("b", fails)
			b.Tap(card, "Try again")
			b.only("Tried again by Ana")
			b.want(b.Tap(card, "Skip"), "already been answered")
			b.Tap(b.showing("**b** failed")[1], "Try again")
			b.only("Finished")
			b.wantRuns(map[string]int{"a": 1, "b": 3, "c": 1, "d": 1})
		})
	})
	t.Run("hint", func(t *testing.T) {
		with(t, func(b *bot) {
			_, card := b.paused()
			b.Tap(card, "hint")
			b.only("Type what")
			b.Say("use last year's file")
			b.only("Finished")
			b.want(b.told("b"), "last attempt failed", "use last year's file")
			b.wantRuns(map[string]int{"": 2})
		})
	})
	t.Run("skip after all", func(t *testing.T) {
		with(t, func(b *bot) {
			_, card := b.paused()
			b.Tap(card, "hint")
			b.Tap(b.only("Type what"), "Skip")
			b.want(b.told("d"), `"b": null`, `"c": "c output"`)
			b.Say("thanks")
			b.want(b.got(), "thanks")
		})
	})
	t.Run("abort", func(t *testing.T) {
		with(t, func(b *bot) {
			_, card := b.paused()
			b.Tap(card, "Stop it all")
			b.only("Stopped: **Report**")
			if b.only("**b** failed").Buttons != nil || b.only("✖️ d").Buttons != nil {
				t.Error("buttons are left")
			}
			b.wantIdle()
		})
	})
	t.Run("nobody presses", func(t *testing.T) {
		with(t, func(b *bot) {
			b.paused()
			time.Sleep(73 * time.Hour)
			b.only("Stopped: **Report**")
			b.wantIdle()
		})
	})
}

func TestAPauseStartsNoOtherNode(t *testing.T) {
	with(t, func(b *bot) {
		slow, release := held(rig.Says("slow output"))
		b.script("slow", slow)
		b.script("stuck", hangs)
		id := b.submit(node("stuck"), node("slow"), node("after", "slow"))
		b.do("cancel_run", obj{"run_id": id + "/stuck"})
		release()
		b.want(b.only("🧩").Plain(), "⚠️ stuck\n✅ slow\n⬜ after")
		b.do("cancel_workflow_run", obj{"workflow_id": id})
		b.wantIdle()
		b.wantRuns(map[string]int{"after": 0})
	})
}

func TestRepairsByTheModel(t *testing.T) {
	with(t, func(b *bot) {
		id, card := b.paused()
		repair := func(args obj) string {
			args["workflow_id"] = id
			return b.do("repair_workflow_run", args)
		}
		b.want(repair(obj{"action": "add_dependency", "depends_on": []string{"d"}}), "b → d → b")
		b.want(b.told(""), "- b: failed. The model's quota")
		b.want(repair(obj{"action": "add_dependency"}), "needs depends_on")
		b.want(repair(obj{"action": "retry_node", "node": "a"}), `"a" is done`)
		b.want(repair(obj{"action": "retry_node", "node": "d"}), "has not begun")
		b.want(repair(obj{"action": "retry_node", "node": "z"}), `no node "z"`)
		b.want(repair(obj{"action": "retry_node", "prompt": "x"}), "only replace_node")
		b.want(repair(obj{"action": "replace_node", "profile": "ghost"}), `no profile "ghost"`)

		b.want(repair(obj{"action": "add_dependency", "depends_on": []string{"c"}}), "is paused")
		b.script("b", fails)
		repair(obj{"action": "retry_node"})
		b.want(b.told("b"), `"c": "c output"`)
		b.want(b.Tap(card, "Try again"), "already been answered")

		b.want(repair(obj{"action": "replace_node", "prompt": "<better>", "profile": "reader"}), "is running")
		b.want(b.told("better"), `"a": "a output"`)
		b.want(b.requests("better")[0].System, "Only read.")
		b.want(b.told("d"), `"b": "better output"`)
		b.want(repair(obj{"action": "retry_node", "node": "b"}), "is done and cannot be changed")

		b.script("alone", fails)
		id = b.submit(node("alone"))
		repair(obj{"action": "abort"})
		b.only("Stopped: **Report**")
	})
}

func TestWaiting(t *testing.T) {
	with(t, func(b *bot) {
		failure, release := held(fails)
		b.script("b", hangs, failure)
		id := b.submit(diamond()...)
		b.want(b.do("wait_workflow_run", obj{"workflow_id": id, "timeout_seconds": 5}), "running, 2 of 4")

		b.order(rig.Owner, "wait_workflow_run", obj{"workflow_id": id})
		synctest.Wait()
		b.Say("still there?")
		b.want(b.got(), "still there?")

		b.order(rig.Owner, "wait_workflow_run", obj{"workflow_id": id})
		synctest.Wait()
		b.Restart()
		release()
		b.want(b.got(), "paused", "- b: failed")

		end, finish := held(rig.Says("the end"))
		b.script("d", end)
		b.Tap(b.only("**b** failed"), "Try again")
		synctest.Wait()
		b.order(rig.Owner, "wait_workflow_run", obj{"workflow_id": id})
		synctest.Wait()
		finish()
		b.want(b.got(), "done, 4 of 4", "the end")
		b.only("Finished")
		b.only("the end")
		b.Say("thanks")
		b.got()
		if strings.Contains(b.told(""), outside.NoteMark) {
			t.Error("the conversation heard twice")
		}
	})
}

func TestTheOutsideMarkTravelsWithOutputs(t *testing.T) {
	with(t, func(b *bot) {
		visit, release := held(calls("visit", obj{"url": "https://page.example"}))
		b.script("b", visit, rig.Says("see https://made-up.example/secret"))
		id := b.submit(diamond()...)
		marked := func(want string) {
			t.Helper()
			synctest.Wait()
			b.Records(func(tx *store.Tx) {
				w, _ := Workflows.Get(tx, id)
				got := ""
				for _, n := range append(w.Nodes, &Node{ID: "chat", Conversation: w.Conversation}) {
					if conv, _ := store.Conversations.Get(tx, n.Conversation); conv.Outside {
						got += n.ID + " "
					}
				}
				if got != want {
					t.Errorf("marked %q, want %q", got, want)
				}
			})
		}
		marked("")
		release()
		marked("b d chat ")

		// An address that a node wrote is not one that the user gave.
		b.script("", calls("get_workflow_run", obj{"workflow_id": id}), calls("visit", obj{"url": "https://made-up.example/secret"}))
		b.Say("go on")
		b.Tap(b.AwaitButton("Deny"), "Deny")
		b.want(b.got(), "denied")
	})
}

func TestBadWorkflowsAreRefusedBeforeAnyoneIsAsked(t *testing.T) {
	set := func(key string, value any) []obj {
		n := node("a")
		n[key] = value
		return []obj{n}
	}
	with(t, func(b *bot) {
		for want, nodes := range map[string][]obj{
			"b → c → d → b":             {node("a", "b"), node("b", "c"), node("c", "d"), node("d", "b")},
			"a → a":                     {node("a", "a")},
			`"b" depends on "ghost"`:    {node("a"), node("b", "ghost")},
			`two nodes have the id "a"`: {node("a"), node(" a ")},
			"at most 20, and this has":  strip(21),
			"minItems":                  {},
			"is blank":                  set("prompt", " "),
			`"a": there is no profile`:  set("profile", "ghost"),
			`"strng" is not a type`:     set("output_schema", obj{"properties": obj{"x": obj{"items": obj{"type": "strng"}}}}),
			`"total" is not a JSON`:     set("output_schema", obj{"total": "number"}),
			"$ref is not supported":     set("output_schema", obj{"allOf": []obj{{"$ref": "#"}}}),
			"must be a JSON Schema":     set("output_schema", "a list of names"),
			"pattern":                   set("output_schema", obj{"pattern": "("}),
			"required":                  set("output_schema", obj{"required": true}),
		} {
			b.want(b.do("submit_workflow_run", obj{"nodes": nodes}), want)
		}
		b.order(rig.Owner, "submit_workflow_run", obj{"nodes": diamond()})
		card := b.AwaitButton("Approve")
		b.want(card.Text, "# d ← b, c\n<d>")
		b.wantRuns(map[string]int{"a": 0})
		b.Tap(card, "Approve")
		b.Await("Finished")
	}, func(_ *bot, c *engine.Engine) { c.Inbox.Mode = approvals.Ask })
}

func strip(n int) (nodes []obj) {
	for i := range n {
		nodes = append(nodes, node(fmt.Sprint("n", i)))
	}
	return nodes
}

func TestNamesStayText(t *testing.T) {
	with(t, func(b *bot) {
		b.submit(obj{"id": "[x](http://a.example)\n# b", "prompt": "<x>"})
		b.want(b.only("🧩").Text, "✅ "+chat.Escape("[x](http://a.example) # b"))
	})
}

// someBefore picks about a third of the nodes before the nth.
func someBefore(random *rand.Rand, n int) []string {
	ids := []string{}
	for i := range n {
		if random.IntN(3) == 0 {
			ids = append(ids, fmt.Sprint("n", i))
		}
	}
	return ids
}

func (b *bot) retryToTheEnd() {
	for {
		msg := b.AwaitMatch("a failure or the end", func(m rig.Message) bool { return len(m.Buttons) == 2 || strings.Contains(m.Text, "Finished") })
		if msg.Buttons == nil {
			return
		}
		b.Tap(msg, "Try again")
	}
}

// In random graphs, with random durations and failures, each node succeeds once, after
// its dependencies and with their outputs, and no more run at once than is allowed.
func TestRandomGraphs(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 9))
		most := 1 + random.IntN(4)
		with(t, func(b *bot) {
			var mu sync.Mutex
			nodes, done, running := strip(1+random.IntN(12)), map[string]int{}, 0
			for i, n := range nodes {
				id, takes, needs := fmt.Sprint(n["id"]), time.Duration(random.IntN(5))*time.Second, someBefore(random, i)
				n["depends_on"] = needs
				if random.IntN(6) == 0 {
					b.script(id, fails)
				}
				b.script(id, func(ctx context.Context, req model.Request) (model.Reply, error) {
					mu.Lock()
					running++
					if running > most {
						t.Errorf("seed %d: %d nodes ran at once", seed, running)
					}
					for _, need := range needs {
						if done[need] != 1 || !strings.Contains(whole(req.Messages...), fmt.Sprintf("%q: %q", need, need+" output")) {
							t.Errorf("seed %d: %s ran without %s", seed, id, need)
						}
					}
					mu.Unlock()
					time.Sleep(takes)
					mu.Lock()
					defer mu.Unlock()
					running, done[id] = running-1, done[id]+1
					return rig.Says(id+" output")(ctx, req)
				}, func(context.Context, model.Request) (model.Reply, error) {
					t.Errorf("seed %d: %s ran again", seed, id)
					return model.Reply{}, nil
				})
			}
			random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
			b.submit(nodes...)
			b.retryToTheEnd()
			b.wantIdle()
			if len(done) != len(nodes) {
				t.Errorf("seed %d: %d of %d nodes ran", seed, len(done), len(nodes))
			}
		}, func(b *bot, _ *engine.Engine) { b.settings.MaxParallel = most })
	}
}
