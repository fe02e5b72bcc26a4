package agent_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"remora/approvals"
	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/store"
	"remora/test/kit/rig"
)

// paused runs a test on a request whose 12 sub-agents, of 19 calls each, have used up its model calls.
func paused(t *testing.T, test func(*testing.T, *rig.Rig)) {
	scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
		r.Model.Script(rig.Calls(slices.Repeat([]transcript.Call{task("part")}, 12)...))
		r.Model.Always(func(ctx context.Context, req model.Request) (model.Reply, error) {
			if step := len(req.Messages) / 2; req.Messages[0].Text() == "" && step < 18 {
				return rig.Calls(act(fmt.Sprint("piece", step), approvals.None, 1))(ctx, req)
			}
			return rig.Says("re: "+rig.Last(req))(ctx, req)
		})
		r.Say("go")
		time.Sleep(time.Minute)
		want(t, len(r.Model.Requests()), 200)
		want(t, len(r.Messages()), 2) // the step card, and Continue
		test(t, r)
		synctest.Wait()
		r.Records(func(tx *store.Tx) {
			for _, row := range store.Conversations.All(tx) {
				want(t, row.Value.Run, nil)
			}
		})
	})
}

func TestContinueTakesUpEverySubAgentWhereItStood(t *testing.T) {
	for _, answer := range []func(*rig.Rig){
		func(r *rig.Rig) { r.Tap(r.AwaitButton("Continue"), "Continue") },
		func(r *rig.Rig) { r.Say("continue!") },
	} {
		paused(t, func(t *testing.T, r *rig.Rig) {
			r.Restart()
			answer(r)
			time.Sleep(time.Minute)
			want(t, strings.Count(r.Await("re: re: did piece17").Text, "piece17"), 12)
			want(t, len(r.Model.Requests()), 2+12*19)
		})
	}
}

func TestAMessageUnderContinueIsAnsweredKnowingWhatWasDone(t *testing.T) {
	paused(t, func(t *testing.T, r *rig.Rig) {
		r.Say("enough, sum up")
		r.Await("re: enough, sum up")
		requests := r.Model.Requests()
		want(t, len(requests), 201)
		recap := requests[200].Messages[2].Results[0].Text
		want(t, strings.Contains(recap, "did piece9"), true)
		inOrder := regexp.MustCompile(`call: act .*piece8.*\nresult: did piece8\ncall: act .*piece9.*\nresult: did piece9`)
		want(t, inOrder.MatchString(recap), true)
	})
}

func TestAPausedRequestEndsWithStopOrAfterADay(t *testing.T) {
	for _, end := range []func(*rig.Rig){func(r *rig.Rig) { r.Say("/stop") }, func(*rig.Rig) { time.Sleep(25 * time.Hour) }} {
		paused(t, func(t *testing.T, r *rig.Rig) {
			end(r)
			synctest.Wait()
			want(t, len(r.Model.Requests()), 200)
			want(t, len(r.Await("Shall I go on?").Buttons), 0)
		})
	}
}
