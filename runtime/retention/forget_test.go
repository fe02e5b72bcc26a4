package retention_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remora/features/generation"
	_ "remora/features/memory"
	"remora/features/schedules"
	"remora/internal/chat"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/store"
	"remora/store/boltdb"
	"remora/test/kit/rig"
	_ "remora/tools/core"
)

func TestForgetStopsRunsAndLeavesNothing(t *testing.T) {
	r := rig.New(t)
	other := chat.Incoming{At: chat.Address{Platform: "test", Chat: "2"}, From: rig.Member, Text: "pear"}
	r.Receive(other)
	r.Await("re: pear")

	r.Write("plum.txt", "plum")
	r.Records(func(tx *store.Tx) {
		schedules.Mailings.Put(tx, "main", schedules.Mailing{Text: "buy a plum"})
		generation.VideoJobs.Put(tx, "1", generation.VideoJob{Result: "https://example.org/plum.mp4"})
	})
	pictures, _ := r.Workspace().Private("pictures")
	r.Model.Script(rig.Calls(rig.Call("remember", `{"note":"plum"}`)), rig.Calls(rig.Call("ask_user", `{"question":"Which plum?","options":["red plum","blue plum"]}`)))
	r.Say("plum")
	question := r.AwaitButton("red plum")

	thinking := make(chan struct{})
	r.Model.Script(func(ctx context.Context, _ model.Request) (model.Reply, error) {
		close(thinking)
		<-ctx.Done()
		return model.Reply{}, ctx.Err()
	})
	thread := chat.Address{Platform: "test", Chat: "1", Thread: "7"}
	r.Receive(chat.Incoming{At: thread, Text: "a slow plum"})
	<-thinking
	r.Receive(chat.Incoming{At: thread, From: rig.Member, Text: "a queued plum"})

	r.Say("/forget")
	r.Tap(r.AwaitButton("Erase"), "Erase")
	r.Await("are erased")
	for _, path := range []string{r.Path("plum.txt"), pictures} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s is left", path)
		}
	}
	if answer := r.Tap(question, "red plum"); !strings.Contains(answer, "no longer works") {
		t.Errorf("an old button gave %q", answer)
	}
	r.Say("hello")
	r.Await("re: hello")
	r.Receive(other)
	r.Await("re: pear")
	if requests := r.Model.Requests(); len(requests[len(requests)-1].Messages) != 3 {
		t.Error("another chat lost its history")
	}

	r.Stop()
	db, err := boltdb.Open(filepath.Join(r.Workspace().Dir(), "../../remora.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	records := 0
	err = db.View(t.Context(), rig.Home.InitialID(), func(kv store.KV) error {
		return kv.Scan("", "\xff", false, func(key string, value []byte) bool {
			records++
			if strings.Contains(string(value), "plum") {
				t.Errorf("%q still holds %s", key, value)
			}
			return true
		})
	})
	if err != nil || records == 0 {
		t.Fatal(records, err)
	}
}

func TestForgetNeedsAConfirmationAndInAGroupAnOwner(t *testing.T) {
	r := rig.New(t)
	r.Write("kept.txt", "kept")
	r.Receive(chat.Incoming{From: rig.Member, Group: true, Text: "/forget"})
	r.Await("Only an owner")
	r.Receive(chat.Incoming{Group: true, Text: "/forget"})
	card := r.AwaitButton("Erase")
	refused := r.TapAs(rig.Member, card, "Erase")
	r.Tap(card, "Cancel")
	r.Await("Nothing was erased")
	if late := r.Tap(card, "Erase"); refused == "" || late == "" || r.Read("kept.txt") != "kept" {
		t.Errorf("got %q and %q", refused, late)
	}
}

func TestAnErasureSurvivesARestart(t *testing.T) {
	starts := 0
	r := rig.New(t, func(c *engine.Engine) {
		starts++
		if starts == 1 {
			c.Handlers[store.KindForget] = func(context.Context, store.Work, <-chan struct{}) (time.Time, error) { return time.Time{}, nil }
		}
	})
	r.Say("plum")
	r.Await("re: plum")
	r.Say("/forget")
	r.Tap(r.AwaitButton("Erase"), "Erase")
	r.Await("Erasing")
	r.Restart()
	r.Await("are erased")
	r.Say("hello")
	r.Await("re: hello")
	if got := fmt.Sprint(r.Model.Requests()[1]); strings.Contains(got, "plum") {
		t.Errorf("the model was sent %s", got)
	}
}
