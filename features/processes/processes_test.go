package processes_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"remora/approvals"
	"remora/features/processes"
	"remora/features/processes/procs"
	"remora/internal/chat"
	"remora/internal/sandbox"
	"remora/runtime/engine"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
)

type args = map[string]any

// newBot returns a bot with a kind of sandbox, or with no kind the best there is, and its table.
func newBot(t *testing.T, kind sandbox.Kind, setUp ...func(*engine.Engine)) (*rig.Rig, *procs.Table) {
	confined := sandbox.New(sandbox.Options{Kind: kind})
	table := procs.NewTable(confined)
	r := rig.New(t, append(setUp, func(c *engine.Engine) {
		c.Sandbox, c.Gate.Sandbox = confined, confined
		c.Add(processes.New(table, c.Store, c.Gate.Mask, c.Log))
		t.Cleanup(table.Close)
	})...)
	return r, table
}

// confinedBot skips the test where there is no sandbox.
func confinedBot(t *testing.T, setUp ...func(*engine.Engine)) (*rig.Rig, *procs.Table) {
	r, table := newBot(t, "", setUp...)
	if passed, err := r.Sandbox.Check(); err != nil || r.Sandbox.Kind() == sandbox.None {
		t.Skip(passed, err)
	}
	return r, table
}

func field(t *testing.T, pattern, text string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in %q", pattern, text)
	}
	return match[1]
}

func TestAServerLivesAcrossCalls(t *testing.T) {
	needs.Programs(t, "python3")
	r, _ := confinedBot(t)
	r.Write("my site/index.html", "shop")
	start := args{"command": `echo "$GREETING"; python3 -m http.server -b 127.0.0.1 0 &`, "name": "web", "cwd": "my site", "env": args{"GREETING": "$(echo) it's"}}
	id := field(t, `id (\w+), pid \d+, status running`, rig.Expect(t, r, "start_background_process", start, false))
	port := field(t, `ports \[(\d+)\]`, rig.Expect(t, r, "process_output", args{"id": id, "wait_for_port": true}, false, "$(echo) it's"))
	rig.Expect(t, r, "start_process", start, false, "Already running", id)
	rig.Expect(t, r, "run_shell", args{"command": "curl -s localhost:" + port}, false, "shop")
	rig.Expect(t, r, "process_output", args{"id": "web", "wait_ms": 20000, "tail": 1}, false, "status running")
	rig.Expect(t, r, "process_output", args{"id": id, "wait_for_port": 1, "wait_ms": 1}, false, "still not open")
	if out := r.Gate.RunAsOperator(t.Context(), "other", rig.Call("stop_process", args{"id": id})); !out.Failed || strings.Contains(out.Text, "web") {
		t.Errorf("another chat: %s", out.Text)
	}

	r.Say("/processes")
	r.Tap(r.Await("port "+port), "web")
	r.Tap(r.AwaitButton("Preview"), "Stop")
	r.Await("stopped")
	rig.Expect(t, r, "list_processes", args{}, false, "status stopped", "ports []")
	rig.Expect(t, r, "run_shell", args{"command": "curl -s localhost:" + port}, true)
	for _, msg := range r.Messages() {
		if strings.Contains(msg.Text, "crashed") {
			t.Errorf("a stop was told as a crash: %s", msg.Text)
		}
	}
}

func TestACrashIsToldWhereItWasStarted(t *testing.T) {
	r, _ := confinedBot(t, func(c *engine.Engine) { c.Inbox.Mode = approvals.Yolo })
	topic := chat.Address{Platform: "test", Chat: "1", Thread: "12"}
	r.Model.Script(rig.Calls(rig.Call("start_process", args{"command": "timeout 60 sh -c 'until [ -e go ]; do sleep .05; done'; echo '*oops*'; exit 3", "name": "job"})), rig.Says("started"))
	r.Receive(chat.Incoming{At: topic, Text: "start it"})
	r.Await("started")
	r.Write("go", "")
	if notice := r.Await("has crashed"); notice.To != topic || !strings.Contains(notice.Plain(), "status was 3") || !strings.Contains(notice.Text, "```\n*oops*\n```") {
		t.Errorf("%+v", notice)
	}
	rig.Expect(t, r, "process_output", args{"id": "job"}, true, "status crashed", "exit status 3", "*oops*")
}

func TestProcessLimits(t *testing.T) {
	r, table := confinedBot(t)
	id := field(t, `id (\w+)`, rig.Expect(t, r, "start_process", args{"command": "seq 60000"}, false))
	p := table.Find(rig.Home.InitialID(), id)
	p.Await(t.Context(), func([]int, bool) bool { return false })
	if log := p.Log(0); len(log) > 96<<10 || len(log) < 95<<10 || p.Log(2) != "59999\n60000" {
		t.Errorf("the log has %d bytes and ends %q", len(log), p.Log(2))
	}
	for i := range procs.MostRunning {
		if _, _, err := table.Start(procs.Spec{Name: fmt.Sprint("n", i), Command: fmt.Sprint(i), Run: sandbox.Command{
			Args: []string{"sh", "-c", "trap '' INT; sleep 60"}, Chat: rig.Home.InitialID(),
		}}); err != nil {
			t.Fatal(err)
		}
	}
	rig.Expect(t, r, "start_process", args{"command": "true"}, true, "12 processes")
	rig.Expect(t, r, "stop_process", args{"id": "n0"}, false, "status stopped")
	rig.Expect(t, r, "start_process", args{"command": "true"}, false)
	rig.Expect(t, r, "start_process", args{"command": "true", "cwd": "absent"}, true, "no folder")
	rig.Expect(t, r, "start_process", args{"command": "true", "env": args{"A;B": ""}}, true, "variable")
	rig.Expect(t, r, "process_output", args{"id": "absent"}, true, "no process")
}

func TestStartingAProcessIsHighUnderLandlock(t *testing.T) {
	for kind, want := range map[sandbox.Kind]approvals.Risk{sandbox.Bubblewrap: approvals.Medium, sandbox.Landlock: approvals.High} {
		r, _ := newBot(t, kind)
		if v := r.Judge("start_process", args{"command": "node server.js", "env": args{"PORT": "3000"}}); v.Risk != want || !strings.HasSuffix(v.Preview, "PORT=3000\nnode server.js") {
			t.Errorf("%s: %v %q", kind, v.Risk, v.Preview)
		}
	}
}
