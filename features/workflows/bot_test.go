package workflows

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/internal/setting"
	"remora/internal/transcript"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/store"
	"remora/test/kit/rig"
	"remora/tools"
	"remora/tools/core"
	_ "remora/tools/fs"
	"remora/tools/outside"
)

// visit stands for a web tool: it is under their rule and brings outside content, but goes nowhere.
func init() {
	type input struct {
		URL string `json:"url"`
	}
	tools.Register(tools.Spec[input]{
		Name: "visit", Capability: "core", Description: "Read a page.",
		Assess: func(ctx context.Context, env *tools.Env, in input, a *tools.Assessment) error {
			u, err := url.Parse(in.URL)
			if err != nil {
				return err
			}
			return outside.Assess(ctx, env, a, u, false)
		},
		Run: func(context.Context, *tools.Env, input) (tools.Result, error) {
			return tools.Result{Text: "a page", Outside: true}, nil
		},
	})
}

// bot has a model that, told "do TOOL ARGS", makes that call and repeats its result after "got: ".
// A background run follows the script named by the <word> in its prompt, and then answers "WORD output".
type bot struct {
	*rig.Rig
	t        *testing.T
	settings Limits

	mu      sync.Mutex
	scripts map[string][]rig.Step
	asked   map[string][]model.Request
}

func with(t *testing.T, test func(*bot), setUp ...func(*bot, *engine.Engine)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		b := &bot{t: t, settings: setting.Defaults[Settings]().Orchestration, scripts: map[string][]rig.Step{}, asked: map[string][]model.Request{}}
		b.Rig = rig.New(t, func(c *engine.Engine) {
			c.Gate.Profiles.Defined = map[string]profile.Profile{
				"default": {Tools: []string{"@default", "@orchestration"}},
				"reader":  {Tools: []string{"read_file"}, Instructions: "Only read."},
			}
			for _, change := range setUp {
				change(b, c)
			}
			feature, err := New(Settings{b.settings}, c.Store, c.Children)
			if err != nil {
				t.Fatal(err)
			}
			c.Add(feature)
			c.AddTools(core.New(c.Children, b.settings.MaxDepth))
		})
		b.Model.Always(b.reply)
		test(b)
	})
}

var task = regexp.MustCompile(`<(\w+)>`)

func (b *bot) reply(ctx context.Context, req model.Request) (model.Reply, error) {
	name, step := "", rig.Step(nil)
	if first := req.Messages[0]; first.Text() == "" {
		name = task.FindStringSubmatch(whole(first))[1]
	}
	b.mu.Lock()
	b.asked[name] = append(b.asked[name], req)
	if script := b.scripts[name]; len(script) > 0 {
		step, b.scripts[name] = script[0], script[1:]
	}
	b.mu.Unlock()
	// News of background work may come between a call's result and the reply.
	for name == "" && rig.Last(req) == "" {
		req.Messages = req.Messages[:len(req.Messages)-1]
	}
	switch order, ordered := strings.CutPrefix(rig.Last(req), "do "); {
	case step != nil:
	case name != "":
		step = rig.Says(name + " output")
	case ordered:
		tool, args, _ := strings.Cut(order, " ")
		step = calls(tool, args)
	default:
		step = rig.Says("got: " + rig.Last(req))
	}
	return step(ctx, req)
}

func (b *bot) script(name string, steps ...rig.Step) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.scripts[name] = append(b.scripts[name], steps...)
}

// requests returns, once the bot is idle, what the model of a background run was asked; "" is the chat's own.
func (b *bot) requests(name string) []model.Request {
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.asked[name])
}

// told returns all that a run's model was last shown.
func (b *bot) told(name string) string {
	b.t.Helper()
	requests := b.requests(name)
	if len(requests) == 0 {
		b.t.Fatalf("%q never ran", name)
	}
	return whole(requests[len(requests)-1].Messages...)
}

func whole(messages ...transcript.Message) (text string) {
	for _, msg := range messages {
		for _, part := range msg.Parts {
			text += part.Text + "\n"
		}
		for _, result := range msg.Results {
			text += result.Text + "\n"
		}
	}
	return text
}

func (b *bot) order(by chat.User, tool string, args any) {
	b.Receive(chat.Incoming{From: by, Text: "do " + tool + " " + rig.Call(tool, args).Args})
}

// do has the owner's model make a call, and returns its result once the bot is idle.
func (b *bot) do(tool string, args any) string {
	b.t.Helper()
	b.order(rig.Owner, tool, args)
	return b.got()
}

func (b *bot) got() string {
	b.t.Helper()
	defer synctest.Wait()
	return b.Await("got: ").Text
}

var anID = regexp.MustCompile(`(run|wf)_[a-z2-7]{16}`)

func (b *bot) delegate(name string) string {
	b.t.Helper()
	return anID.FindString(b.do("delegate_run", obj{"prompt": "<" + name + ">", "description": name}))
}

func (b *bot) submit(nodes ...obj) string {
	b.t.Helper()
	result := b.do("submit_workflow_run", obj{"description": "Report", "nodes": nodes})
	b.want(result, "workflow_id")
	return anID.FindString(result)
}

// showing returns the messages that now contain text.
func (b *bot) showing(text string) []rig.Message {
	synctest.Wait()
	return slices.DeleteFunc(b.Messages(), func(m rig.Message) bool { return m.Steps != nil || !strings.Contains(m.Plain(), text) })
}

func (b *bot) only(text string) rig.Message {
	b.t.Helper()
	found := b.showing(text)
	if len(found) != 1 {
		for _, msg := range b.Messages() {
			b.t.Log(msg.Text)
		}
		b.t.Fatalf("%d messages say %q", len(found), text)
	}
	return found[0]
}

func (b *bot) want(text string, parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func (b *bot) wantRuns(want map[string]int) {
	b.t.Helper()
	for name, times := range want {
		if got := len(b.requests(name)); got != times {
			b.t.Errorf("the model of %q was asked %d times, want %d", name, got, times)
		}
	}
}

func (b *bot) wantIdle() {
	b.t.Helper()
	synctest.Wait()
	b.Records(func(tx *store.Tx) {
		for _, row := range store.Conversations.All(tx) {
			if row.Value.Run != nil {
				b.t.Errorf("%s still has a run", row.Key)
			}
		}
		if underway := Underway(tx); len(underway) > 0 {
			b.t.Errorf("still under way: %+v", underway)
		}
	})
}

type obj = map[string]any

func node(id string, dependsOn ...string) obj {
	return obj{"id": id, "prompt": "<" + id + ">", "depends_on": append([]string{}, dependsOn...)}
}

func diamond() []obj { return []obj{node("a"), node("b", "a"), node("c", "a"), node("d", "b", "c")} }

func calls(tool string, args any) rig.Step { return rig.Calls(rig.Call(tool, args)) }

func fails(context.Context, model.Request) (model.Reply, error) {
	return model.Reply{}, &model.Error{Fault: model.Quota}
}

func hangs(ctx context.Context, _ model.Request) (model.Reply, error) {
	<-ctx.Done()
	return model.Reply{}, ctx.Err()
}

// held is a step that begins when release is called.
func held(step rig.Step) (_ rig.Step, release func()) {
	released := make(chan struct{})
	return func(ctx context.Context, req model.Request) (model.Reply, error) {
		select {
		case <-released:
			return step(ctx, req)
		case <-ctx.Done():
			return model.Reply{}, ctx.Err()
		}
	}, func() { close(released) }
}
