package commands_test

import (
	"strings"
	"testing"

	"remora/internal/chat"
	"remora/test/kit/rig"
)

func TestPeopleAreOfferedOnlyWhatTheyMayUse(t *testing.T) {
	r := rig.New(t)
	for _, user := range []chat.User{rig.Owner, rig.Member} {
		owner := user == rig.Owner
		r.Receive(chat.Incoming{From: user, Text: "/help"})
		if help := r.Await("Commands:").Plain(); strings.Contains(help, "/users") != owner || !strings.Contains(help, "/undo") {
			t.Errorf("%s was told:\n%s", user.Name, help)
		}
		r.Receive(chat.Incoming{From: user, Text: "/mode"})
		modes := r.Await("This chat is in")
		if _, offered := modes.Button("✓ auto"); offered != owner {
			t.Errorf("%s was offered %v", user.Name, modes.Buttons)
		}
	}
}
