package commands_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"remora/internal/chat"
	"remora/internal/kit/rig"
)

func TestASecretThatStaysInTheChatReachesNoModel(t *testing.T) {
	const value = "plum-82-plum"
	thread := chat.Address{Platform: "test", Chat: "1", Thread: "7"}
	for name, give := range map[string]func(*rig.Rig){
		"after the name": func(r *rig.Rig) { r.Receive(chat.Incoming{Ref: "7", Text: "/secret KEY " + value}) },
		"as the next message": func(r *rig.Rig) {
			r.Say("/secret KEY")
			r.AwaitButton("Cancel")
			r.Receive(chat.Incoming{Ref: "7", Text: value})
		},
		"in a thread under the prompt": func(r *rig.Rig) {
			r.Say("/secret KEY")
			r.AwaitButton("Cancel")
			r.Receive(chat.Incoming{At: thread, Ref: "7", Text: value})
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := rig.New(t)
				give(r)
				synctest.Wait()
				if saved, _ := r.Secrets.Get(rig.Home.Mint(), "KEY"); string(saved) != value {
					t.Errorf("saved %q", saved)
				}
				r.Receive(chat.Incoming{At: thread, Text: "use this", Quote: &chat.Quote{Ref: "7", Author: "Ana", Text: value}})
				r.Await("re: use this")
				r.Say("hello")
				r.Await("re: hello")
				if asked := fmt.Sprint(r.Model.Requests()); strings.Contains(asked, value) {
					t.Error("the model was sent the secret")
				}
			})
		})
	}
}
