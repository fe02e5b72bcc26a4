package agent_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"remora/internal/pricing"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/test/kit/rig"
)

func TestAHistoryFillsItsOwnModelsWindowAndIsFittedToASmallerFallback(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const small = 8000
		r := rig.New(t, new(effects).wire, func(c *engine.Engine) {
			c.Agent.ContextTokens, c.Models.Order = 0, []string{"test/large", "test/small"}
			c.Billing.Prices = pricing.List{"test/small": {Window: small}}
		})
		r.Model.Always(func(ctx context.Context, req model.Request) (model.Reply, error) {
			if req.Model == "test/large" && rig.Last(req) == "now" {
				return model.Reply{}, &model.Error{Fault: model.Quota}
			}
			return rig.Says("noted by "+req.Model)(ctx, req)
		})
		for range 20 {
			r.Say(strings.Repeat("word ", 600))
			r.Await("noted by test/large")
		}
		want(t, len(r.Model.Requests()), 20) // no summary yet
		r.Say("now")
		r.Await("noted by test/small")
		want(t, slices.ContainsFunc(r.Model.Requests(), func(req model.Request) bool {
			return req.Model == "test/small" && model.Request{Messages: req.Messages}.Tokens() > small
		}), false)
	})
}
