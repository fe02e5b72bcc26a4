package model_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/store"
	"remora/test/kit/modeltest"
	"remora/test/kit/rig"
	_ "remora/tools/core"
)

// The stand-ins fail the test on any request that the real APIs would refuse.
func TestAnyCutStopOrSwitchLeavesATranscriptThatEveryProviderAccepts(t *testing.T) {
	think := modeltest.Call("think", `{"thought":"`+strings.Repeat("hm ", 150)+`"}`)
	ask := think.And("ask_user", `{"question":"Tea?","options":["Yes","No"]}`).And("think", `{"thought":"after"}`)
	script := func(req modeltest.Request) modeltest.Reply {
		switch asked := req.Asked(); {
		case len(req.Tools) == 0:
			return modeltest.Say("A summary.")
		case strings.Contains(req.Last(), "<ask>"):
			return ask
		case strings.Contains(req.Last(), "<cut>"):
			return modeltest.Reply{Text: "half", Calls: think.Calls, Finish: model.CutOff}
		case strings.HasSuffix(asked, "<work>") && req.Step() < 2:
			return think.And("think", fmt.Sprintf(`{"thought":"%d"}`, req.Step()))
		}
		return modeltest.Say("over")
	}
	for seed := range uint64(4) {
		random, server := rand.New(rand.NewPCG(seed, 6)), modeltest.New(t, script)
		r := rig.New(t, func(c *engine.Engine) {
			c.Agent.ContextTokens, c.Models.Order = 1500+400*int(seed), nil
			for _, api := range modeltest.APIs {
				c.Models.Providers[string(api)] = connect[api](server.Endpoint(api))
				c.Models.Order = append(c.Models.Order, api.Model())
			}
		})
		switchModel := func() {
			r.Records(func(tx *store.Tx) {
				settings := store.Settings.Get(tx)
				settings.Model = modeltest.APIs[random.IntN(len(modeltest.APIs))].Model()
				store.Settings.Put(tx, settings)
			})
		}
		for range 25 {
			switch move := random.IntN(6); move {
			case 0:
				r.Say("<cut>")
				r.Await("length limit")
			case 1, 2:
				r.Say("<work>")
				r.Await("over")
			default:
				r.Say("<ask>")
				card := r.AwaitButton("Yes")
				switchModel()
				if move == 3 {
					r.Say("/stop")
					r.Await("Stopped.")
					continue
				}
				r.Tap(card, "Yes")
				r.Await("over")
			}
			switchModel()
		}
		summaries := 0
		for _, req := range server.Requests() {
			if len(req.Tools) == 0 {
				summaries++
			}
		}
		if summaries == 0 {
			t.Errorf("seed %d never compacted", seed)
		}
	}
}
