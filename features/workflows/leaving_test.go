package workflows

import (
	"strings"
	"testing"

	"remora/approvals"
	"remora/approvals/profile"
	"remora/runtime/engine"
	"remora/test/kit/rig"
)

func TestALocalChatsWorkReachesAHostedModelOnlyByACard(t *testing.T) {
	for call, asks := range map[string]bool{
		`delegate_run {"profile":"far","prompt":"<job> my diary"}`:                                true,
		`submit_workflow_run {"nodes":[{"id":"a","profile":"far","prompt":"<job> my diary"}]}`:    true,
		`delegate_run {"profile":"reader","prompt":"<job> my diary"}`:                             false,
		`submit_workflow_run {"nodes":[{"id":"a","profile":"reader","prompt":"<job> my diary"}]}`: false,
	} {
		far := &rig.Model{}
		with(t, func(b *bot) {
			b.Say("do " + call)
			if asks {
				if card := b.AwaitButton("Approve"); !strings.Contains(card.Plain(), "which is hosted") {
					t.Errorf("%s: the card is %q", call, card.Text)
				}
			} else {
				b.Await("job output")
			}
			if len(far.Requests()) > 0 {
				t.Errorf("%s reached the hosted model", call)
			}
		}, func(_ *bot, c *engine.Engine) {
			// The bot's default is hosted, and only the chat's profile is local.
			c.Models.Providers["far"], c.Models.Order, c.Inbox.Mode = far, []string{"far/model"}, approvals.Yolo
			c.Models.Local = func(name string) bool { return name == "test/model" }
			c.Gate.Profiles.Defined["default"] = profile.Profile{Tools: []string{"@default", "@orchestration"}, Model: "test/model"}
			c.Gate.Profiles.Defined["far"] = profile.Profile{Model: "far/model"}
		})
	}
}
