package agent_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"remora/approvals"
	"remora/internal/chat"
	"remora/runtime/billing"
	"remora/store"
	"remora/test/kit/rig"
)

var membersChat = chat.Address{Platform: "test", Chat: "2"}

func TestAMemberIsToldAtOnceWhenNoOwnerGetsTheCard(t *testing.T) {
	for _, c := range []struct {
		owners  []chat.UserID
		blocked []string
		want    string
	}{
		{[]chat.UserID{"test:1", "test:3"}, []string{"1", "3"}, "re: No owner could be reached"},
		{[]chat.UserID{"gone:1"}, nil, "re: No owner could be reached"},
		{[]chat.UserID{"test:1", "test:3"}, []string{"3"}, "re: did a"},
	} {
		scenario(t, func(t *testing.T, r *rig.Rig, e *effects) {
			synctest.Wait()
			r.Access.Owners = c.owners
			r.Refuse(func(to chat.Address, _ chat.Outgoing) error {
				if slices.Contains(c.blocked, to.Chat) {
					return &chat.SendError{Err: errors.New("blocked"), Gone: true}
				}
				return nil
			})
			began := time.Now()
			r.Model.Script(rig.Calls(act("a", approvals.High, 0)))
			r.Receive(chat.Incoming{At: membersChat, From: rig.Member, Text: "go"})
			synctest.Wait()
			if len(c.blocked) == 1 {
				r.Tap(r.AwaitButton("Approve"), "Approve")
			}
			want(t, r.Await(c.want).To, membersChat)
			want(t, time.Since(began) < time.Minute, true)
			want(t, e.String() != "", len(c.blocked) == 1)
		})
	}
}

func TestOwnersHearOfADailyCapOnceADay(t *testing.T) {
	capped(t, billing.Caps{Person: billing.Cap{Dollars: 0.1}}, func(t *testing.T, r *rig.Rig) {
		for day := 1; day <= 2; day++ {
			for range 4 {
				r.Receive(chat.Incoming{At: membersChat, From: rig.Member, Text: "hi"})
				synctest.Wait()
				r.Restart()
			}
			want(t, len(slices.DeleteFunc(r.Messages(), func(m rig.Message) bool { return !strings.Contains(m.Text, "Ben asks in") })), day)
			time.Sleep(24 * time.Hour)
		}
		_ = r.Store.View(t.Context(), membersChat.InitialID(), func(tx *store.Tx) error {
			want(t, len(store.Seen.All(tx)), 8)
			return nil
		})
	})
}
