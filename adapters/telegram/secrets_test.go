package telegram_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remora/approvals"
	"remora/runtime/engine"
	"remora/test/kit/rig"
	"remora/test/kit/telegramtest"
	_ "remora/tools/exec"
)

const value = "hunter2-plum-9941"

// holders lists the files of the data folder that hold the value.
func holders(r *rig.Rig) (names []string) {
	data := filepath.Dir(filepath.Dir(r.Workspace().Dir()))
	_ = fs.WalkDir(os.DirFS(data), ".", func(name string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(filepath.Join(data, name)); bytes.Contains(content, []byte(value)) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func TestASecretReachesAnApprovedCommandAndNothingElse(t *testing.T) {
	r, tg, ana := newBot(t, func(c *engine.Engine) { c.Inbox.Mode = approvals.Yolo })
	ana.Say("/secret api-key")
	ana.Await("next message")
	r.Restart()
	sent := ana.Say(value)
	ana.Await("Saved API_KEY")
	if ana.Sees(sent) {
		t.Error("the message is still in the chat")
	}
	r.Model.Script(rig.Calls(rig.Call("run_shell", `{"command":"echo without=$API_KEY."}`)),
		rig.Calls(rig.Call("run_shell", `{"command":"echo $API_KEY ${#API_KEY}","secrets":["API_KEY"]}`)))
	ana.Say("use it")
	card := ana.AwaitButton("Approve")
	if _, grant := card.Button("Allow"); grant || !strings.Contains(card.Text, "can read API_KEY") {
		t.Errorf("the card is %q %v", card.Text, card.Buttons)
	}
	ana.Tap(card, "Approve")
	ana.Await("re: [secret API_KEY] 17")
	if got := lastRequest(r); !inOrder(got, "Saved secrets: API_KEY", "without=.") || strings.Contains(got, value) {
		t.Errorf("the model saw %q", got)
	}

	r.Model.Script(rig.Calls(rig.Call("run_shell", `{"command":"echo $API_KEY","secrets":["API_KEY"]}`)))
	ben := tg.User(2, "Ben")
	ben.Say("use it")
	ben.Await("re: There is no secret API_KEY")

	if got := holders(r); !slices.Equal(got, []string{"secrets/telegram-1/API_KEY"}) {
		t.Errorf("the value is in %v", got)
	}
	ana.Say("/secret")
	ana.Tap(ana.AwaitButton("Remove API_KEY"), "Remove")
	ana.Await("no secrets")
	if holders(r) != nil {
		t.Errorf("the value is still in %v", holders(r))
	}
}

func TestEveryWayOfSendingASecretKeepsItOutOfTheDatabase(t *testing.T) {
	for name, send := range map[string]func(*telegramtest.User) telegramtest.Message{
		"before the prompt": func(u *telegramtest.User) telegramtest.Message {
			u.Say("/secret KEY")
			return u.Say(value)
		},
		"after the name": func(u *telegramtest.User) telegramtest.Message { return u.Say("/secret KEY " + value) },
		"as a setting":   func(u *telegramtest.User) telegramtest.Message { return u.Say("/secret KEY=" + value) },
		"as a file": func(u *telegramtest.User) telegramtest.Message {
			u.Say("/secret KEY")
			return u.Send(telegramtest.File{Kind: "document", Name: "key.txt", Content: []byte("\uFEFF" + value + "\r\n")})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, _, ana := newBot(t)
			r.Stop()
			sent := send(ana)
			ana.Say("hello")
			r.Start()
			ana.Await("hello")
			r.Stop()
			variables, _ := r.Secrets.Variables("telegram-1", []string{"KEY"})
			if got := holders(r); ana.Sees(sent) || !slices.Equal(got, []string{"secrets/telegram-1/KEY"}) || !slices.Equal(variables, []string{"KEY=" + value}) {
				t.Errorf("the value is in %v, as %q", got, variables)
			}
		})
	}
}

func TestASecretThatIsNotSavedIsStillRemoved(t *testing.T) {
	r, tg, ana := newBot(t)
	sent := ana.Say("/secret LD_PRELOAD " + value)
	ana.Await("choose another name")
	if ana.Sees(sent) {
		t.Error("the message is still in the chat")
	}
	ben := tg.User(2, "Ben").In(-5, "Family")
	tg.Fail("deleteMessage", telegramtest.Fault{Code: 400, Description: "Bad Request: message can't be deleted"})
	ben.Say("/secret KEY " + value)
	ben.Await("Only an owner")
	ben.Await("delete it yourself")
	ana.Say("/secret KEY")
	ana.Tap(ana.AwaitButton("Cancel"), "Cancel")
	ana.Await("Cancelled")
	ana.Say("hello")
	ana.Await("re: ")
	r.Stop()
	if holders(r) != nil {
		t.Errorf("the value is in %v", holders(r))
	}
}
