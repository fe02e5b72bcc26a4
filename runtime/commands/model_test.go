package commands_test

import (
	"context"
	"testing"

	"remora/internal/chat"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/test/kit/rig"
)

func TestModelSwitchesAChatAndFallbackSaysSo(t *testing.T) {
	r := rig.New(t, func(c *engine.Engine) {
		c.Models.Order = append(c.Models.Order, "test/spare")
		c.Models.Others = []string{"test/second"}
	})
	r.Model.Always(func(ctx context.Context, req model.Request) (model.Reply, error) {
		if req.Model == "test/spent" {
			return model.Reply{}, &model.Error{Fault: model.Quota}
		}
		return rig.Says("I am "+req.Model)(ctx, req)
	})
	r.Say("/model")
	r.Tap(r.AwaitButton("✓ test/model"), "test/second")
	r.Await("now uses `test/second`")
	r.Receive(chat.Incoming{From: rig.Member, Text: "/model test/model"})
	r.Await("Only an owner")
	r.Say("/model nobody/x")
	r.Await("one of these providers: test")
	r.Say("who?")
	r.Await("I am test/second")

	r.Say("/model test/spent")
	r.Say("who?")
	r.Await("`test/spent` has reached its limit, so `test/model` is answering")
	r.Await("I am test/model")
}
