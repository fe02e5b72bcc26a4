package inbox_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"remora/internal/chat"
	"remora/runtime/inbox"
	"remora/store"
	"remora/test/kit/rig"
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
				if saved, _ := r.Secrets.Get(rig.Home.InitialID(), "KEY"); string(saved) != value {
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

func TestALateValueIsKeptFromTheModelAndALateRequestIsNot(t *testing.T) {
	for _, late := range []time.Duration{2 * time.Hour, 72 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			r := rig.New(t)
			r.Say("/secret KEY")
			r.AwaitButton("Cancel")
			time.Sleep(late)
			r.Say("what is new?")
			r.Await("re: what is new?")
			r.Say("plum-82-plum")
			r.Await("looked like a secret")
			r.Say("/secret KEY")
			time.Sleep(late)
			r.Say("swordfish")
			r.Await("stopped waiting")
			if asked := fmt.Sprint(r.Model.Requests()); strings.Contains(asked, "plum") || strings.Contains(asked, "swordfish") || r.Secrets.Names(rig.Home.InitialID()) != nil {
				t.Errorf("after %v the model was sent %s", late, asked)
			}
		})
	}
}

func TestWhatFollowsALongSecretIsAnswered(t *testing.T) {
	for _, size := range []int{2500, 4096} {
		synctest.Test(t, func(t *testing.T) {
			r, value := rig.New(t), strings.Repeat("k3Y", size)[:size]
			r.Say("/secret KEY")
			r.Say(value)
			r.Await("Saved")
			r.Say("hello")
			r.Await("re: hello")
			if saved, _ := r.Secrets.Get(rig.Home.InitialID(), "KEY"); string(saved) != value {
				t.Errorf("%d bytes were saved of %d", len(saved), size)
			}
		})
	}
}

func TestAWaitFromAnOlderDataFolderStillTakesItsValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t)
		r.Records(func(tx *store.Tx) {
			inbox.Forms.Put(tx, rig.Home.Conversation(), inbox.Form{
				Choice: store.Choice{Action: "secret.save", Arg: "KEY"}, User: rig.Owner.ID, Files: true, Confidential: true, Expires: time.Now().Add(time.Hour),
			})
		})
		r.Say("plum-82-plum")
		r.Await("Saved `KEY`")
		r.Say("hello")
		r.Await("re: hello")
	})
}

func TestAnOldButtonLeavesANewerSecretAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t)
		r.Say("/secret KEY first-value")
		r.Say("/secret")
		list := r.AwaitButton("Remove")
		time.Sleep(time.Minute)
		r.Say("/secret KEY second-value")
		r.Tap(list, "Remove")
		synctest.Wait()
		if saved, _ := r.Secrets.Get(rig.Home.InitialID(), "KEY"); string(saved) != "second-value" {
			t.Errorf("the secret is %q", saved)
		}
	})
}

func TestASecretInShortPartsReachesNoModel(t *testing.T) {
	for _, c := range []struct{ first, between, rest string }{
		{"sk-live-9aB8cD7eF6", "", "gH5iJ4kL3mN2oP1"}, {"sk-live-9aB8cD7eF6", "", "Q7="}, {"correct horse", " ", "battery staple"},
	} {
		for pause, want := range map[time.Duration]string{0: c.first + c.between + c.rest, 5 * time.Second: c.first} {
			synctest.Test(t, func(t *testing.T) {
				r := rig.New(t)
				r.Say("/secret KEY")
				r.Say(c.first)
				time.Sleep(pause)
				r.Say(c.rest)
				if pause > 0 {
					r.Await("all of it in one message")
				}
				r.Say("resize to 1080p60fps")
				r.Await("re: resize")
				if saved, _ := r.Secrets.Get(rig.Home.InitialID(), "KEY"); string(saved) != want || strings.Contains(fmt.Sprint(r.Model.Requests()), c.rest) {
					t.Errorf("after %v, %q was saved and the model was sent %v", pause, saved, r.Model.Requests())
				}
			})
		}
	}
}

func TestARefusalGuardsNothingForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t)
		r.Say("/secret PATH")
		time.Sleep(11 * time.Minute)
		r.Say("convert video")
		r.Await("re: convert video")
		r.Say("plum-82-plum")
		r.Await("looked like a secret")
	})
}
