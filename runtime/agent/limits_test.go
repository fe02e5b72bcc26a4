package agent_test

import (
	"slices"
	"testing"
	"testing/synctest"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/store"
	"remora/test/kit/rig"
)

func TestAReplyWithTooManyCallsRunsNone(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig.Rig, e *effects) {
		r.Model.Script(rig.Calls(slices.Repeat([]transcript.Call{act("a", approvals.Low, 0)}, 201)...))
		r.Say("go")
		r.Await("more than 200 tool calls")
		r.Say("hi")
		r.Await("re: hi")
		want(t, e.String(), "")
	})
}

func TestAFullQueueTakesNoMoreButStillStops(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
		r.Model.Script(rig.Calls(act("a", approvals.High, 0)))
		r.Say("go")
		r.AwaitButton("Approve")
		r.Records(func(tx *store.Tx) {
			for range 200 {
				request := &store.Request{Parts: []transcript.Part{{Text: "later"}}}
				store.Events.Append(tx, "main", store.Event{Kind: store.EventRequest, At: rig.Home, From: rig.Member, Request: request, Acknowledged: true})
			}
		})
		r.Receive(chat.Incoming{From: rig.Member, Text: "one more"})
		r.Await("200 messages are already waiting")
		r.Receive(chat.Incoming{From: rig.Member, Command: "stop"})
		synctest.Wait()
		r.Records(func(tx *store.Tx) { want(t, len(store.Events.All(tx)), 0) })
	})
}
