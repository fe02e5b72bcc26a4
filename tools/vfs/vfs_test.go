package vfs_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"remora/approvals"
	"remora/features/pools"
	"remora/runtime/engine"
	"remora/store"
	"remora/test/kit/rig"
	"remora/tools/vfs"
)

func newRig(t *testing.T) *rig.Rig {
	data := t.TempDir()
	r := rig.New(t, func(c *engine.Engine) {
		set, err := pools.New(pools.Settings{Pools: map[string]pools.Pool{"team": {Leads: []string{"default"}}}}, c.Store, c.Profiles, data, 0)
		if err != nil {
			t.Fatal(err)
		}
		c.Add(set.Feature())
		c.AddTools(vfs.New(set))
	})
	r.Write("a.txt", "one two\nThree\nlast")
	r.Write("d/b c.txt", "two\n")
	r.Write("d/e/f.csv", "1,2\n")
	return r
}

func command(text string) map[string]string { return map[string]string{"command": text} }

func TestCommandsDoWhatAShellWould(t *testing.T) {
	for _, script := range []string{
		`cat a.txt 'd/b c.txt'`, `cat d/b\ c.txt`, `head -n 2 a.txt`, `head -1 a.txt`, `tail -n2 a.txt`, `cat a.txt | wc -w`, `grep -in three a.txt`, `grep -rl two d`,
		`cat d/*.txt | grep -v x`, `grep -F 1,2 d/e/f.csv a.txt`, `find d -name '*.csv'`, `echo "a  b" '*' -x > x; echo -n c >> x; cat x`,
		`cp a.txt d && cat d/a.txt`, `cp -r d g && cat g/e/f.csv`, `mkdir -p h/i && mv d/e a.txt h/i/ && cat h/i/e/f.csv h/i/a.txt && ls d`,
		`mv a.txt z; touch z y; cat y z`, `rm -rf d nothing; ls`, `rm d/*.txt; ls d/e`,
	} {
		r := newRig(t)
		copied := t.TempDir()
		if err := os.CopyFS(copied, os.DirFS(r.Path(""))); err != nil {
			t.Fatal(err)
		}
		shell := exec.Command("bash", "-ec", script)
		shell.Dir = copied
		want, err := shell.Output()
		if out := r.Tool("vfs_execute", command(script)); err != nil || out.Failed || out.Text != strings.Trim(string(want), "\n") {
			t.Errorf("%s: got %q, want %q (%v)", script, out.Text, want, err)
		}
	}
}

func TestWhatCannotBeDoneIsNamed(t *testing.T) {
	r := newRig(t)
	for script, want := range map[string]string{
		`python x`: "not one of the commands", `cat $(ls)`: "only plain commands", `ls || ls`: "only plain commands", `cat ~/x`: "only plain commands",
		`ls 2> x`: "only plain commands", `cat "a`: "quote", `cp -n a.txt b`: "-n is not supported", `cat ../x`: "outside", `cat /etc/passwd`: "/pools/team",
		`cat /pools/team/../../x`: "outside", `ls /pools/other`: "not one of your pools", `rm d`: "add -r", `rm -r .`: "itself", `cp -r d d/e`: "into itself",
		`cat nope; rm a.txt`: "no file", `cat *.zip`: "nothing matches", `mv a.txt`: "use mv FROM", `head -n x a.txt`: "number of lines",
		`touch {a,b}`: "braces", `echo {1..9999999999}`: "braces",
	} {
		if out := r.Tool("vfs_execute", command(script)); !out.Failed || !strings.Contains(out.Text, want) {
			t.Errorf("%s: got %q, want %q", script, out.Text, want)
		}
	}
	r.Write("big", strings.Repeat("x", 9<<20))
	if out := r.Tool("vfs_execute", command("cat big > a.txt")); !strings.Contains(out.Text, "over 8 MiB") || r.Read("a.txt") != "one two\nThree\nlast" {
		t.Errorf("got %.100q", out.Text)
	}
}

func TestRiskFollowsWhatCouldBeLost(t *testing.T) {
	r := newRig(t)
	if out := r.Tool("vfs_execute", command("mv d /pools/team && cat /pools/team/d/e/f.csv")); out.Text != "1,2" || !out.Outside {
		t.Fatalf("got %+v", out)
	}
	for script, want := range map[string]approvals.Risk{
		"ls; cat a.txt | wc": approvals.None, "echo x > a.txt": approvals.Low, "mv a.txt b": approvals.Low, "cp a.txt /pools/team": approvals.Low,
		"echo x >> /pools/team/d/e/f.csv": approvals.Low, "rm a.txt": approvals.High, "mv a.txt b; rm b": approvals.High, "rm -r /pools/team/d": approvals.High,
		"cp a.txt /pools/team/d/e/f.csv": approvals.High, "ls > /pools/team/d/e/f.csv": approvals.High, "mv /pools/team/d .": approvals.High,
		"cp a.txt f.csv; cp *.csv /pools/team/d/e": approvals.High,
	} {
		if v := r.Judge("vfs_execute", command(script)); v.Err != nil || v.Risk != want {
			t.Errorf("%s: %v, %v; want %v", script, v.Risk, v.Err, want)
		}
	}
}

func TestAnAllowRuleCoversNoRedirectOrWildcard(t *testing.T) {
	r := newRig(t)
	r.Gate.Rules.Allow = []approvals.Rule{{Tool: "vfs_execute", Match: "echo *"}, {Tool: "vfs_execute", Match: "rm d/*"}}
	env := r.Gate.OperatorEnv(rig.Home.InitialID(), store.Terms{Mode: "ask"})
	for script, want := range map[string]approvals.Outcome{
		"rm d/e/f.csv": approvals.Run, "rm d/*": approvals.AskStarter, "echo x > a.txt": approvals.AskStarter, "echo x >> a.txt": approvals.AskStarter,
	} {
		if got := r.Gate.Judge(t.Context(), env, rig.Call("vfs_execute", command(script))).Outcome; got != want {
			t.Errorf("%s: got %v, want %v", script, got, want)
		}
	}
}

func TestAStoppedCommandChangesNothing(t *testing.T) {
	r := newRig(t)
	ctx, stop := context.WithCancel(t.Context())
	stop()
	env := r.Gate.OperatorEnv(rig.Home.InitialID(), store.Terms{})
	out, err := r.Judge("vfs_execute", command("mkdir new")).Tool.Run(ctx, &env)
	if _, missing := os.Stat(r.Path("new")); missing == nil || err == nil && !out.Failed {
		t.Errorf("it went on: %+v, %v", out, err)
	}
}
