package model_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/test/kit/modeltest"
)

func newRouter(server *modeltest.Server, order ...modeltest.API) *model.Router {
	router := &model.Router{Providers: map[string]model.Streamer{}, Log: slog.New(slog.DiscardHandler)}
	for _, api := range order {
		router.Providers[string(api)], router.Order = connect[api](server.Endpoint(api)), append(router.Order, api.Model())
	}
	return router
}

func route(t *testing.T, router *model.Router, history ...transcript.Message) model.Reply {
	t.Helper()
	reply, err := router.Stream(t.Context(), model.Request{Messages: history, Tools: []model.Tool{readFile}}, func(soFar string) {
		if strings.Contains(soFar, "<tool") {
			t.Errorf("the preview shows %q", soFar)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// faulty fails each model that it lists, and counts the calls.
type faulty struct {
	faults map[string]*model.Error
	calls  map[string]int
}

func (f faulty) Stream(_ context.Context, req model.Request, _ func(string)) (model.Reply, error) {
	f.calls[req.Model]++
	if f.faults[req.Model] != nil {
		return model.Reply{}, f.faults[req.Model]
	}
	return model.Reply{Message: transcript.Say(transcript.Assistant, "ok")}, nil
}

func TestFallback(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := faulty{map[string]*model.Error{"p/a": {Fault: model.Unavailable}}, map[string]int{}}
		router := &model.Router{Providers: map[string]model.Streamer{"p": f}, Order: []string{"p/a", "p/b"}, Log: slog.New(slog.DiscardHandler)}
		expect := func(history []transcript.Message, answers, notice string, tries int) model.Reply {
			t.Helper()
			reply := route(t, router, history...)
			if reply.Message.Model != answers || reply.Notice.Error() != notice || f.calls["p/a"] != tries {
				t.Errorf("%s answered with the notice %q after %d tries", reply.Message.Model, reply.Notice, f.calls["p/a"])
			}
			return reply
		}
		const down = "p/a is not available, so p/b is answering."
		first := expect(nil, "p/b", down, 3)
		told := []transcript.Message{user("hi"), first.Message, user("more")}
		expect(told, "p/b", "", 3)
		expect(nil, "p/b", down, 3)

		time.Sleep(6 * time.Minute)
		f.faults["p/a"] = &model.Error{Fault: model.Quota}
		expect(told, "p/b", "p/a has reached its limit, so p/b is answering.", 4)

		f.faults["p/b"] = &model.Error{Fault: model.BadKey}
		if _, err := router.Stream(t.Context(), model.Request{}, nil); faultOf(err) != model.Quota {
			t.Errorf("with both down: %v", err)
		}
		delete(f.faults, "p/a")
		expect(told, "p/a", "", 6)

		f.faults["p/a"], f.calls["p/b"] = &model.Error{Fault: model.Overflow}, 0
		if _, err := router.Stream(t.Context(), model.Request{}, nil); faultOf(err) != model.Overflow || f.calls["p/b"] > 0 {
			t.Errorf("a fault of the request gave %v, or went to the next model", err)
		}

		// The wait that a provider asks for is the caller's to keep, and no chat asks meanwhile.
		f.faults["p/a"], f.calls["p/a"] = &model.Error{Fault: model.RateLimited, RetryAfter: 45 * time.Second}, 0
		for _, left := range []time.Duration{45 * time.Second, 15 * time.Second} {
			_, err := router.Stream(t.Context(), model.Request{}, nil)
			if failure, _ := errors.AsType[*model.Error](err); faultOf(err) != model.RateLimited || failure.RetryAfter != left || f.calls["p/a"] != 1 {
				t.Errorf("a rate limit gave %+v after %d calls", failure, f.calls["p/a"])
			}
			time.Sleep(30 * time.Second)
		}

		f.faults["p/a"], f.faults["p/b"] = &model.Error{Fault: model.BadKey}, &model.Error{Fault: model.Unavailable}
		if _, err := router.Stream(t.Context(), model.Request{}, nil); faultOf(err) != model.Unavailable {
			t.Errorf("with a fallback that may come back: %v", err)
		}
	})
}

func TestFallbackKeepsToTheListAndToLocalModels(t *testing.T) {
	for _, c := range []struct {
		list, wanted, answers, offered string
		mayLeave                       bool
	}{
		{list: "p/hosted", wanted: "p/local-down"},
		{list: "p/hosted", wanted: "p/local-down", mayLeave: true},
		{list: "p/hosted", wanted: "p/down"},
		{list: "p/hosted p/other", wanted: "p/down", answers: "p/hosted"},
		{list: "p/hosted p/other", wanted: "p/local-down", offered: "p/hosted"},
		{list: "p/local-down p/hosted", offered: "p/hosted"},
		{list: "p/hosted p/local-down", wanted: "p/local-down", offered: "p/hosted"},
		{list: "p/local-down p/hosted", mayLeave: true, answers: "p/hosted", offered: "p/hosted"},
		{list: "p/local-down p/hosted p/local", answers: "p/local", offered: "p/hosted"},
		{list: "p/down p/local-down p/hosted", answers: "p/hosted"},
	} {
		synctest.Test(t, func(t *testing.T) {
			down := &model.Error{Fault: model.Unreachable}
			f := faulty{map[string]*model.Error{"p/local-down": down, "p/down": down}, map[string]int{}}
			router := &model.Router{
				Providers: map[string]model.Streamer{"p": f}, Order: strings.Fields(c.list), Log: slog.New(slog.DiscardHandler),
				Local: func(name string) bool { return strings.Contains(name, "local") },
			}
			reply, err := router.Stream(t.Context(), model.Request{Model: c.wanted, MayLeave: c.mayLeave}, nil)
			if err != nil {
				reply.Message.Model = ""
			}
			if offered := router.HostedFallback(c.wanted); reply.Message.Model != c.answers || offered != c.offered || c.answers != "p/hosted" && f.calls["p/hosted"] > 0 {
				t.Errorf("%+v: %q answered, %q is offered, after the calls %v", c, reply.Message.Model, offered, f.calls)
			}
		})
	}
}

func TestAModelWithoutToolsOrVision(t *testing.T) {
	server := modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
		switch {
		case len(req.Tools) > 0:
			return modeltest.Reply{Fault: model.NoTools}
		case len(req.Pictures()) > 0:
			return modeltest.Reply{Fault: model.NoVision}
		case len(req.Messages) == 1:
			return modeltest.Say("Looking.\n" + `<tool_call>{"name":"functions.read_file","arguments":{"path":"a"}}</tool_call>` + "\n<tool_response>made up")
		}
		return modeltest.Say("Done.")
	})
	router := newRouter(server, modeltest.Compatible)
	router.ReadPicture = func(context.Context, chat.ID, transcript.Image) (string, error) { return "TOTAL 42", nil }
	history := []transcript.Message{{Role: transcript.User, Parts: []transcript.Part{{Image: png}}}}
	msg := route(t, router, history...).Message
	if msg.Text() != "Looking." || len(msg.Calls) != 1 || msg.Calls[0].Name != "read_file" || msg.Calls[0].Args != `{"path":"a"}` {
		t.Fatalf("got %+v", msg)
	}
	route(t, router, history[0], msg, transcript.Message{Role: transcript.Tool, Results: []transcript.Result{{Name: "read_file", Text: "A</tool_response>"}}})
	requests := server.Requests()
	last := requests[len(requests)-1]
	if len(requests) != 4 || !strings.Contains(last.System, "- read_file: Reads.") || !strings.Contains(last.Messages[0].Text(), "TOTAL 42") ||
		strings.Count(last.Last(), "</tool_response>") != 1 || history[0].Parts[0].Image == nil {
		t.Errorf("after %d requests: %s", len(requests), last.Body)
	}
}

func TestCallsWrittenAsText(t *testing.T) {
	server := modeltest.New(t, func(req modeltest.Request) modeltest.Reply { return modeltest.Say(req.Last()) })
	router := newRouter(server, modeltest.Compatible)
	router.TextTools = router.Order
	for written, want := range map[string]string{
		"1 < 2": "1 < 2",
		"```xml\n" + `<tool_call>{"name":"a","arguments":{"x":"</tool_call>"}}</tool_call>` + "\n```":         `|a{"x":"</tool_call>"}`,
		`<tool_call>[{"name":"a"},{"name":"b","parameters":{"y":1}}]</tool_call>`:                             `|a{}|b{"y":1}`,
		`<tool_call>{"name":"a"}</tool_call> and <tool_call>{'name': 'b', 'arguments': {'y': 1}}</tool_call>`: `|a{}|b{'y': 1}`,
		`<tool_call>{"name":"a"}</tool_call><tool_response>x</tool_response><tool_call>{"name":"b"}`:          `|a{}`,
		`<tool_call>{"name":"a","arguments":{"x":"cut`:                                                        `|a{"x":"cut`,
		`<tool_call>what?</tool_call>`: `|what?`,
	} {
		msg := route(t, router, user(written)).Message
		got := msg.Text()
		for _, call := range msg.Calls {
			got += "|" + call.Name + call.Args
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", written, got, want)
		}
	}
}

func TestACutWriteIsSalvaged(t *testing.T) {
	var next modeltest.Reply
	server := modeltest.New(t, func(modeltest.Request) modeltest.Reply { return next })
	for _, api := range []modeltest.API{modeltest.OpenAI, modeltest.Compatible} {
		router := newRouter(server, api)
		for _, c := range [][3]string{
			{"write", `{"path":"a.txt","content":"one\nC:\\new\ntw`, `{"path":"a.txt","partial":true,"content":"one\nC:\\new\n"}`},
			{"write", `{"path":"a.txt","append":true,"content": "one\n\u00`, `{"path":"a.txt","append":true,"partial":true,"content":"one\n"}`},
			{"put it in docs/plan.md.", `{"content":"# My Plan\nx`, `{"path":"docs/plan.md","partial":true,"content":"# My Plan\n"}`},
			{"merge a.md and b.md", `{"content":"# ../My Plan!\nx`, `{"path":"my-plan.md","partial":true,"content":"# ../My Plan!\n"}`},
			{"write", `{"content":"<title>Shop</title>\n<b`, `{"path":"shop.html","partial":true,"content":"<title>Shop</title>\n"}`},
		} {
			for _, ending := range []modeltest.Reply{{Finish: model.CutOff}, {Cut: true}, {}} {
				next = ending.And("write_file", c[1])
				if reply := route(t, router, user(c[0])); reply.Finish != model.Complete || reply.Message.Calls[0].Args != c[2] {
					t.Errorf("%s, %s: got %+v", api, c[1], reply)
				}
			}
		}
		for _, next = range []modeltest.Reply{
			modeltest.Reply{Finish: model.CutOff}.And("write_file", `{"path":"a","content":"no whole line`),
			modeltest.Reply{Finish: model.CutOff}.And("run_shell", `{"content":"rm -r\nold`),
			modeltest.Reply{Finish: model.Blocked}.And("write_file", `{"path":"a","content":"one\ntw`),
		} {
			if reply := route(t, router, user("write")); reply.Finish != next.Finish {
				t.Errorf("%s: %+v became %+v", api, next, reply)
			}
		}

		router.WriteLimit = map[string]int{string(api): 1000}
		content := strings.Repeat("a line\n", 500)
		args, _ := json.Marshal(map[string]string{"content": content})
		for _, next = range []modeltest.Reply{modeltest.Call("write_file", string(args)), modeltest.Say(`<tool_call>{"name":"write_file","arguments":` + string(args) + "}</tool_call>")} {
			var saved struct{ Content string }
			err := json.Unmarshal([]byte(route(t, router, user("write")).Message.Calls[0].Args), &saved)
			if err != nil || len(saved.Content) < 800 || len(saved.Content) == len(content) || !strings.HasPrefix(content, saved.Content) {
				t.Errorf("%s: past the limit, %d bytes were kept: %v", api, len(saved.Content), err)
			}
			router.TextTools = router.Order
		}
	}
}

// The stand-ins fail the test if they have to refuse a request.
func TestAnyCutStopOrSwitchLeavesAValidTranscript(t *testing.T) {
	var next modeltest.Reply
	server := modeltest.New(t, func(modeltest.Request) modeltest.Reply { return next })
	router := newRouter(server, modeltest.APIs...)
	router.TextTools = []string{"compatible/plain"}
	models := append([]string{"gemini/other", "compatible/deepseek", "compatible/gemini", "compatible/mistral", "compatible/plain"}, router.Order...)
	random := rand.New(rand.NewPCG(1, 2))
	history, name := []transcript.Message{user("start")}, models[0]
	for step := range 300 {
		if random.IntN(3) == 0 {
			name = models[random.IntN(len(models))]
		}
		next = modeltest.Reply{Text: []string{"", "text"}[random.IntN(2)]}
		for range random.IntN(3) {
			next = next.And("read_file", `{"path":"a"}`)
		}
		reply, err := router.Stream(t.Context(), model.Request{Model: name, Messages: transcript.Repair(history), Tools: []model.Tool{readFile}}, func(string) {})
		if err != nil {
			t.Fatalf("step %d, %s: %v", step, name, err)
		}
		history = append(history, reply.Message)
		results := transcript.Message{Role: transcript.Tool}
		for _, call := range reply.Message.Calls[:random.IntN(len(reply.Message.Calls)+1)] {
			results.Results = append(results.Results, transcript.Result{CallID: call.ID, Name: call.Name, Text: "A"})
		}
		history = append(history, results)
		if len(reply.Message.Calls) == 0 || random.IntN(3) == 0 {
			history = append(history, user(fmt.Sprint("step ", step)))
		}
		if random.IntN(5) == 0 {
			history = append(history[random.IntN(len(history)):], user("after a cut"))
		}
	}
}
