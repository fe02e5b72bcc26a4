package outbox_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"remora/internal/chat"
	"remora/runtime/outbox"
	"remora/store"
	"remora/test/kit/rig"
)

// frozen is the adapter of a worker that stands still in each send, while its successor does the work.
type frozen struct {
	chat.Adapter
	meanwhile func()
	failure   error
}

func (f frozen) Send(context.Context, chat.Address, chat.Outgoing, int) (chat.Receipt, error) {
	f.meanwhile()
	return chat.Receipt{Ref: "late"}, f.failure
}

// cutOff returns a second worker, whose successor is the rig's own.
func cutOff(r *rig.Rig, work store.Work, failure error) *outbox.Sender {
	meanwhile := func() {
		r.Records(func(tx *store.Tx) { tx.Wake(work.Kind, work.Key, time.Now()) })
		synctest.Wait()
	}
	return outbox.New(r.Store, map[string]chat.Adapter{rig.Home.Platform: frozen{meanwhile: meanwhile, failure: failure}}, nil, "", r.Log)
}

func TestAThawedWorkerDoesNotBringBackASentLetter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t)
		work := store.Work{Chat: rig.Home.InitialID(), Kind: store.KindDeliver, Key: rig.Home.String()}
		synctest.Wait()
		r.Records(func(tx *store.Tx) {
			store.Outbox.Append(tx, work.Key, store.OutboxItem{To: rig.Home, Message: chat.Outgoing{Text: "one"}})
			tx.SetDue(work.Kind, work.Key, time.Now())
		})
		if _, err := cutOff(r, work, errors.New("timeout")).Deliver(t.Context(), work, nil); err != nil {
			t.Fatal(err)
		}
		send(r, "two")
		r.Await("two")
		if got := texts(r); !slices.Equal(got, []string{"one", "two"}) {
			t.Fatalf("sent %q", got)
		}
	})
}

func TestAThawedWorkerLeavesItsSuccessorsPanel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t)
		work := store.Work{Chat: rig.Home.InitialID(), Kind: store.KindPanel, Key: "card"}
		synctest.Wait()
		r.Records(func(tx *store.Tx) {
			store.Panels.Put(tx, work.Key, store.Panel{To: rig.Home, Message: chat.Outgoing{Text: "working"}, Version: 1})
		})
		if _, err := cutOff(r, work, nil).Panel(t.Context(), work, nil); err != nil {
			t.Fatal(err)
		}
		r.Records(func(tx *store.Tx) {
			if panel, _ := store.Panels.Get(tx, work.Key); panel.Ref == "late" || panel.Ref == "" {
				t.Errorf("the panel's message is %q", panel.Ref)
			}
		})
	})
}
