package remote_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"remora/approvals"
	"remora/approvals/profile"
	"remora/internal/workspace"
	"remora/locales"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/test/kit/rig"
)

func withProfile(rules workspace.Rules) func(*engine.Engine) {
	return func(c *engine.Engine) {
		c.Gate.Profiles.Defined = map[string]profile.Profile{profile.Default: {Tools: []string{"@sandbox", "@core"}, FS: rules}}
	}
}

func runs(command string) rig.Step {
	return rig.Calls(rig.Call("sandbox_exec", fields{"command": command}))
}

// hears ends the run, and checks the last result.
func hears(t *testing.T, want string) rig.Step {
	return func(ctx context.Context, req model.Request) (model.Reply, error) {
		if got := rig.Last(req); !strings.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
		return rig.Says("Finished")(ctx, req)
	}
}

func (b *bench) card(want ...string) rig.Message {
	b.t.Helper()
	card := b.AwaitMatch(want[0], func(m rig.Message) bool { return len(m.Buttons) > 0 && strings.Contains(m.Plain(), want[0]) })
	for _, part := range want {
		if !strings.Contains(card.Plain(), part) {
			b.t.Errorf("no %q on the card:\n%s", part, card.Plain())
		}
	}
	b.t.Log(card.Plain())
	return card
}

func TestRisk(t *testing.T) {
	local, remote := newBench(t, "local", 0), newBench(t, "E2B", 0)
	for command, want := range map[string]approvals.Risk{"ls": approvals.Medium, "pip install x": approvals.Medium, "rm -rf ~": approvals.High} {
		in := fields{"command": command}
		if got := remote.Judge("sandbox_exec", in).Risk; got != want {
			t.Errorf("%s is %v remotely", command, got)
		}
		for _, network := range []bool{false, true} {
			in["network"] = network
			if got, want := local.Judge("sandbox_exec", in).Risk, local.Judge("run_shell", in).Risk; got != want {
				t.Errorf("%v is %v locally, and %v in run_shell", in, got, want)
			}
		}
	}
	remote.server.Await()
}

func TestOutsideContentMakesWhatLeavesAsk(t *testing.T) {
	b := newBench(t, "E2B", time.Minute, withProfile(workspace.Rules{}))
	b.Write("report.csv", "figures")
	b.Model.Script(
		runs("touch first"), runs("ls"), runs("touch second"), runs("touch third"), runs("rm -r first"),
		rig.Calls(rig.Call("sandbox_upload", fields{"path": "report.csv"})),
		runs("ls"), hears(t, "first\nreport.csv\nsecond\nthird"),
	)
	b.Say("go")
	b.Tap(b.card("outside content", "touch second", "E2B", "internet", "not destructive"), "Allow for this task")
	b.Tap(b.card("this very command", "rm -r first"), "Deny")
	b.Tap(b.card("leaves the bot's machine", "report.csv", "outside content"), "Approve")
	b.Await("Finished")
}

func TestAnUnlistedChatStaysLocal(t *testing.T) {
	b := newBench(t, "E2B", time.Minute, withProfile(workspace.Rules{}), func(c *engine.Engine) { c.Inbox.Mode = approvals.Yolo })
	b.chats = []string{"test:2"}
	b.Restart()
	b.Model.Script(runs("echo here >f"), hears(t, "no output"))
	b.Say("go")
	b.Await("Finished")
	b.server.Await()
	if b.Read("f") != "here\n" {
		t.Error("the command did not run in the workspace")
	}
}

func TestAListedChatNeverFallsBack(t *testing.T) {
	b := newBench(t, "local", 0)
	b.chats = []string{"test:1"}
	b.Restart()
	b.fails("touch f", "E2B_API_KEY", "DAYTONA_API_KEY")
}

func TestFileRulesHold(t *testing.T) {
	b := newBench(t, "Daytona", time.Minute, withProfile(workspace.Rules{Deny: []string{"*.key"}}))
	b.Write("my.key", "private")
	b.Model.Script(rig.Calls(rig.Call("sandbox_upload", fields{"path": "my.key"})), func(ctx context.Context, req model.Request) (model.Reply, error) {
		_, _ = hears(t, "my.key")(ctx, req)
		return rig.Calls(rig.Call("sandbox_download", fields{"remote_path": "new.key"}))(ctx, req)
	}, hears(t, "new.key"))
	b.Say("go")
	b.Await("Finished")
	b.server.Await()
}

func TestDenyRulesSeeWhereATransfersLinksLead(t *testing.T) {
	b := newBench(t, "E2B", 0, func(c *engine.Engine) { c.Gate.Rules.Deny = []approvals.Rule{{Tool: "@sandbox", Match: "private/*"}} })
	b.Write("private/a.txt", "kept")
	if err := os.Symlink("private", b.Path("alias")); err != nil {
		t.Fatal(err)
	}
	for _, tool := range []string{"sandbox_upload", "sandbox_download"} {
		if v := b.Judge(tool, fields{"path": "alias/a.txt", "remote_path": "a.txt"}); !errors.Is(v.Err, locales.New("refused.rule")) {
			t.Errorf("%s: %v", tool, v.Err)
		}
	}
}
