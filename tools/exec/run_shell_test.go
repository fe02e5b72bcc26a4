package exec_test

import (
	"os"
	"strings"
	"testing"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/sandbox"
	"remora/runtime/engine"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
	_ "remora/tools/exec"
	_ "remora/tools/fs"
)

type args = map[string]any

func sandboxed(options sandbox.Options) func(*engine.Engine) {
	return func(c *engine.Engine) {
		c.Sandbox = sandbox.New(options)
		c.Gate.Sandbox = c.Sandbox
	}
}

// confinedRig skips the test where there is no sandbox.
func confinedRig(t *testing.T, setUp ...func(*engine.Engine)) *rig.Rig {
	r := rig.New(t, setUp...)
	if passed, err := r.Sandbox.Check(); err != nil || r.Sandbox.Kind() == sandbox.None {
		t.Skip(passed, err)
	}
	return r
}

func asking(c *engine.Engine) { c.Inbox.Mode = approvals.Ask }

func sh(command string) rig.Step { return rig.Calls(rig.Call("run_shell", args{"command": command})) }

func TestShellResults(t *testing.T) {
	needs.Programs(t, "python3")
	r := rig.New(t, sandboxed(sandbox.Options{Processes: 20}))
	rig.Expect(t, r, "bash", args{"command": `printf '\e[31mred\e[0m\n'; echo two >&2; echo 3 >f`}, false, "red\ntwo")
	rig.Expect(t, r, "run_command", args{"command": "cat f missing"}, true, "Exit status 1.\n3\n", "missing")
	rig.Expect(t, r, "run_shell", args{"command": "true"}, false, "no output")
	rig.Expect(t, r, "run_shell", args{"command": " "}, true, "empty")
	rig.Expect(t, r, "run_shell", args{"command": strings.Repeat("x", 200_000)}, true, "128 KB")
	rig.Expect(t, r, "run_shell", args{"command": "echo begun; sleep 20", "timeout": 1}, true, "time limit of 1 s", "begun")
	rig.Expect(t, r, "run_shell", args{"command": "python3 -ISc 'input()'"}, true, "nobody to type")
	rig.Expect(t, r, "run_shell", args{"command": "yes | head -c 20000000"}, true, "more than 8.0 MiB")
	rig.Expect(t, r, "run_shell", args{"command": "for i in {1..40}; do sleep 20 & done; wait"}, true, "limit of 20 processes")
}

func TestShellRisk(t *testing.T) {
	r := confinedRig(t)
	r.Write("app/node_modules/x/index.js", "")
	for _, c := range []struct {
		in      args
		risk    approvals.Risk
		warning string
	}{
		{args{"command": "ls -l | grep x"}, approvals.None, ""},
		{args{"command": "python3 a.py"}, approvals.Medium, ""},
		{args{"command": "ls", "network": true}, approvals.High, ""},
		{args{"command": "npm install", "network": true}, approvals.High, "Undo does not cover"},
		{args{"command": "rm -r app"}, approvals.High, "Undo does not cover"},
	} {
		v := r.Judge("run_shell", c.in)
		warning := ""
		if len(v.Warnings) > 0 {
			warning = v.Warnings[0].Error()
		}
		if v.Risk != c.risk || v.Repeatable != (c.risk == approvals.None) || !strings.Contains(warning, c.warning) || c.warning == "" && warning != "" {
			t.Errorf("%v: %v, repeatable %v, warning %q", c.in, v.Risk, v.Repeatable, warning)
		}
	}
}

// A repository's settings can make a command that only reads run a program.
func TestACommandOfNoRiskCannotWrite(t *testing.T) {
	needs.Programs(t, "git")
	r := confinedRig(t)
	rig.Expect(t, r, "run_shell", args{"command": `git init -q && git config core.fsmonitor 'touch made; false'`}, false)
	if v := r.Judge("run_shell", args{"command": "git status"}); v.Risk != approvals.None {
		t.Fatal(v.Risk)
	}
	rig.Expect(t, r, "run_shell", args{"command": "git status"}, false, "cannot touch")
	if _, err := os.Stat(r.Path("made")); err == nil {
		t.Error("it wrote")
	}
}

func TestWithNoSandboxOnlyReadingTheWorkspaceKeepsItsRisk(t *testing.T) {
	r := rig.New(t, sandboxed(sandbox.Options{Kind: sandbox.None}))
	r.Write("notes.txt", "milk")
	if err := os.Symlink(t.TempDir(), r.Path("link")); err != nil {
		t.Fatal(err)
	}
	for command, keeps := range map[string]bool{
		"cat notes.txt": true, "ls": true, "cat " + r.Path("notes.txt"): true,
		"cat ../x": false, "ls /": false, "ls link": false, "cat link/../x": false, "cat l*/x": false, "cd link && ls": false, "touch x": false,
	} {
		v := r.Judge("run_shell", args{"command": command})
		if keeps && v.Risk != approvals.None || !keeps && (v.Risk != approvals.High || !strings.Contains(v.Warnings[0].Error(), "not sandboxed")) {
			t.Errorf("%s: %v %v", command, v.Risk, v.Warnings)
		}
	}
}

func TestOneGrantCoversAProgramAndEditsForOneTask(t *testing.T) {
	needs.Programs(t, "python3")
	r := confinedRig(t, asking)
	r.Write("a.py", "print('one')")
	r.Write("b.py", "print('bee')")
	r.Model.Script(
		sh("python3 a.py"), rig.Calls(rig.Call("edit_file", args{"path": "a.py", "old": "one", "new": "two"})),
		sh("python3 a.py >out"), sh("cd . && python3 b.py | tail -n1 >>out"), sh("python3 a.py; rm b.py"), rig.Says("finished"),
	)
	r.Say("run them")
	card := r.AwaitButton("Allow")
	if !strings.Contains(card.Plain(), "covers `python3` at this risk, and editing files") {
		t.Errorf("the card does not state its scope: %s", card.Text)
	}
	r.Tap(card, "Allow")
	card = r.AwaitButton("Deny")
	if !strings.Contains(card.Text, "rm b.py") || r.Read("out") != "two\nbee\n" {
		t.Fatalf("the second card is %s", card.Text)
	}
	r.Tap(card, "Deny")
	r.Await("finished")
	for _, at := range []chat.Address{rig.Home, {Platform: "test", Chat: "9"}} {
		r.Model.Script(sh("python3 a.py"), rig.Says("again "+at.Chat))
		r.Receive(chat.Incoming{At: at, Text: "once more"})
		r.Tap(r.AwaitButton("Allow"), "Deny")
		r.Await("again " + at.Chat)
	}
}

func TestALongCommandIsAttachedWhole(t *testing.T) {
	r := confinedRig(t, asking)
	command := "echo '" + strings.Repeat("&", 100) + strings.Repeat("x", 2838) + "' >out"
	r.Model.Script(sh(command), rig.Says("finished"))
	r.Say("go")
	card := r.AwaitButton("Approve")
	if size := len(strings.ReplaceAll(card.Text, "&", "&amp;")); size > 3000 || string(r.AwaitFile().Contents[0]) != command {
		t.Errorf("the card has %d bytes, or the file is not the command", size)
	}
	r.Tap(card, "Approve")
	r.Await("finished")
	if after := r.Await("Approved by"); after.Ref != card.Ref || len(after.Buttons) > 0 || len(r.Read("out")) != 2939 {
		t.Errorf("after approval: %+v", after)
	}
}
