package agent_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"remora/test/kit/rig"
)

func TestEchoedNotesAreNotShown(t *testing.T) {
	for said, shown := range map[string]string{
		"[Mode: auto] [Fri 2026-12-25 15:57 UTC; the user's zone is unknown]\nHello": "Hello",
		"\n[Mon 2027-01-04 09:00 Asia/Tehran]\n[Mode: plan]\n\nHello":                "Hello",
		"[Mode: auto](https://example.com) explains it":                              "[Mode: auto](https://example.com) explains it",
		"[Verse 1]\n[Mode: auto]":                                                    "[Verse 1]\n[Mode: auto]",
	} {
		scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
			r.Model.Script(rig.Says(said))
			r.Say("hi")
			synctest.Wait()
			want(t, r.Messages()[0].Text, shown)
		})
	}
}

func TestOnlyTheModelIsAdvised(t *testing.T) {
	for _, c := range []struct{ tool, args, advice string }{
		{"send_file", `{"path":"absent.txt"}`, "attachments/"},
		{"send_file", `{"path":"/path/to/file"}`, "relative to the workspace"},
		{"set_alarm", `{}`, "load_tools"},
	} {
		scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
			r.Model.Script(rig.Calls(rig.Call(c.tool, c.args)), rig.Says("Sorry."))
			r.Say("go")
			r.Await("Sorry.")
			if got := rig.Last(r.Model.Requests()[1]); !strings.Contains(got, c.advice) {
				t.Errorf("%s %s gave %q", c.tool, c.args, got)
			}
			for _, msg := range r.Messages() {
				want(t, strings.Contains(msg.Plain(), c.advice), false)
			}
		})
	}
}
