package outbox_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"remora/internal/chat"
	"remora/store"
	"remora/test/kit/rig"
)

func texts(r *rig.Rig) (all []string) {
	synctest.Wait()
	for _, msg := range r.Messages() {
		all = append(all, msg.Plain())
	}
	return all
}

func send(r *rig.Rig, texts ...string) {
	r.Records(func(tx *store.Tx) {
		for _, text := range texts {
			tx.Send(rig.Home, chat.Outgoing{Text: text})
		}
	})
}

func TestOrderHoldsThroughRetryAfterFailuresAndARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t)
		failures := []error{&chat.SendError{Err: errors.New("slow down"), RetryAfter: time.Minute}, errors.New("502"), errors.New("timeout")}
		r.Refuse(func(_ chat.Address, msg chat.Outgoing) (err error) {
			if msg.Text == "two" && len(failures) > 0 {
				err, failures = failures[0], failures[1:]
			}
			return err
		})
		send(r, "one", "two")
		synctest.Wait()
		r.Restart()
		send(r, "three")
		time.Sleep(59 * time.Second)
		if got := texts(r); len(got) != 1 || len(failures) != 2 {
			t.Fatalf("during retry_after: sent %q with %d failures left", got, len(failures))
		}
		r.Await("three")
		if got := texts(r); !slices.Equal(got, []string{"one", "two", "three"}) {
			t.Fatalf("sent %q", got)
		}
	})
}

func TestARefusedMessageIsRecordedAndBlocksNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t)
		r.Refuse(func(_ chat.Address, msg chat.Outgoing) error {
			if msg.Text == "bad" {
				return &chat.SendError{Err: errors.New("no rights"), Refused: true}
			}
			return nil
		})
		send(r, "bad", "good")
		if got := texts(r); !slices.Equal(got, []string{"good", "One of my messages could not be delivered: no rights"}) {
			t.Fatalf("sent %q", got)
		}
		r.Records(func(tx *store.Tx) {
			if refusals := store.Refusals.After(tx, "", 0, 0); len(refusals) != 1 || refusals[0].Value.Item.Message.Text != "bad" {
				t.Errorf("recorded %v", refusals)
			}
		})
	})
}

func TestAHeldPanelDelaysNoReplyAndEndsUpCurrent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, free := rig.New(t), time.Now().Add(time.Minute)
		r.Refuse(func(_ chat.Address, msg chat.Outgoing) error {
			if msg.Spare && time.Now().Before(free) {
				return &chat.SendError{Err: errors.New("busy"), RetryAfter: time.Minute}
			}
			return nil
		})
		show := func(text string) {
			r.Records(func(tx *store.Tx) { tx.Show(rig.Home, "p", chat.Outgoing{Text: text}) })
		}
		show("v1")
		show("v2")
		send(r, "reply")
		if got := texts(r); !slices.Equal(got, []string{"reply"}) {
			t.Fatalf("sent %q", got)
		}
		r.Await("v2")
		show("v3")
		if got := texts(r); !slices.Equal(got, []string{"reply", "v3"}) {
			t.Fatalf("sent %q", got)
		}
	})
}
