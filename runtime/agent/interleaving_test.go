package agent_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/store"
	"remora/test/kit/rig"
)

// whims is a model that makes random calls, each effect under a name of its own.
func whims(random *rand.Rand) rig.Step {
	var mu sync.Mutex
	made := 0
	return func(ctx context.Context, req model.Request) (model.Reply, error) {
		mu.Lock()
		var calls []transcript.Call
		for n := random.IntN(4); n > 0 && made < 25; n-- {
			made++
			name := fmt.Sprint("n", made)
			calls = append(calls, []transcript.Call{
				question(name), task(name), task(name), act(name, approvals.None, 2), act(name, approvals.Low, 0), act(name, approvals.High, 0),
			}[random.IntN(6)])
		}
		pause := time.Duration(random.IntN(2)) * time.Second
		mu.Unlock()
		time.Sleep(pause)
		if calls == nil {
			return rig.Says("done")(ctx, req)
		}
		return rig.Calls(calls...)(ctx, req)
	}
}

func openCards(r *rig.Rig) []rig.Message {
	return slices.DeleteFunc(r.Messages(), func(m rig.Message) bool { return len(m.Buttons) == 0 })
}

func TestWhateverPeopleDoRunsEndAndNothingHappensTwice(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			scenario(t, func(t *testing.T, r *rig.Rig, e *effects) {
				r.Model.Always(whims(rand.New(rand.NewPCG(seed, 1))))
				random := rand.New(rand.NewPCG(seed, 2))
				for range 30 {
					from := []chat.User{rig.Owner, rig.Owner, rig.Member}[random.IntN(3)]
					switch n, cards := random.IntN(16), openCards(r); {
					case n < 2:
						r.Receive(chat.Incoming{From: from, Text: []string{"/stop", "/new"}[n]})
					case n == 2:
						r.Restart()
					case n < 9 && len(cards) > 0:
						card := cards[len(cards)-1]
						r.TapAs(from, card, card.Buttons[0][random.IntN(len(card.Buttons[0]))].Label)
					default:
						r.Receive(chat.Incoming{From: from, Group: n%2 == 0, Text: "go"})
					}
					time.Sleep(time.Duration(random.IntN(3)) * 700 * time.Millisecond)
				}
				for _, from := range []chat.User{rig.Member, rig.Owner, rig.Owner} {
					r.Receive(chat.Incoming{From: from, Text: "/stop"})
					time.Sleep(5 * time.Second)
				}
				synctest.Wait()
				wantNothingLeftOpen(t, r)
				done := slices.Sorted(strings.FieldsSeq(e.String()))
				want(t, len(slices.Compact(slices.Clone(done))), len(done))
			})
		})
	}
}

func wantNothingLeftOpen(t *testing.T, r *rig.Rig) {
	t.Helper()
	r.Records(func(tx *store.Tx) {
		for _, row := range store.Conversations.All(tx) {
			if row.Value.Run != nil {
				t.Errorf("%s still runs: %+v", row.Key, *row.Value.Run)
			}
		}
		if queued := store.Events.All(tx); len(queued) > 0 {
			t.Errorf("still queued: %+v", queued)
		}
	})
	for _, msg := range r.Messages() {
		_, stop := msg.Button("Stop")
		_, approve := msg.Button("Approve")
		if stop || approve || strings.Contains(msg.Text, "interrupted three times") || strings.Contains(msg.Text, "refused the request") {
			t.Errorf("the chat is left with %q %v", msg.Text, msg.Buttons)
		}
	}
}
