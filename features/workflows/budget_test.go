package workflows

import (
	"fmt"
	"testing"
	"time"
)

func TestBackgroundWorkSharesItsRequestsModelCallsAndOneContinue(t *testing.T) {
	with(t, func(b *bot) {
		var nodes []obj
		for i := range 8 {
			name := fmt.Sprint("n", i)
			nodes = append(nodes, node(name))
			for step := range 30 {
				b.script(name, calls("think", obj{"thought": fmt.Sprint(step)}))
			}
		}
		// The nodes must not take the starter's last call from it.
		first, release := held(calls("think", obj{"thought": "first"}))
		b.script("start", first)
		for _, n := range nodes {
			n["depends_on"] = []string{"start"}
		}
		b.submit(append(nodes, node("start"))...)
		release()
		time.Sleep(time.Minute)
		card := b.only("Shall I go on?")
		if got := len(b.Model.Requests()); got != 200 {
			t.Fatalf("%d calls were made before Continue", got)
		}
		b.Say("hello")
		b.Await("got: hello")
		b.Tap(card, "Continue")
		time.Sleep(time.Minute)
		b.wantIdle()
		b.wantRuns(map[string]int{"n0": 31, "n7": 31})
	})
}
