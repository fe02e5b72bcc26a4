package outbox_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"remora/internal/chat"
	"remora/runtime/outbox"
	"remora/runtime/scheduler"
	"remora/store"
	"remora/store/boltdb"
	"remora/test/kit/rig"
)

// fullDisk runs each write, but commits none before a time.
type fullDisk struct {
	store.Backend
	until time.Time
}

func (d *fullDisk) Update(ctx context.Context, scope chat.ID, fn func(store.KV) error) error {
	return d.Backend.Update(ctx, scope, func(kv store.KV) error {
		if err := fn(kv); err != nil || !time.Now().Before(d.until) {
			return err
		}
		return syscall.ENOSPC
	})
}

type counting struct {
	chat.Adapter
	sends atomic.Int32
}

func (c *counting) Send(context.Context, chat.Address, chat.Outgoing, int) (chat.Receipt, error) {
	c.sends.Add(1)
	return chat.Receipt{Ref: "1"}, nil
}

func TestAFullDiskRepeatsNoSend(t *testing.T) {
	sendThroughRefusals(t, func(handle scheduler.Handler) scheduler.Handler { return handle })
}

// A cluster runs each handler as an attempt, in which one failed commit fails all later ones.
func TestAFailedCommitDoesNotHoldAClustersOutbox(t *testing.T) {
	sendThroughRefusals(t, func(handle scheduler.Handler) scheduler.Handler {
		return func(ctx context.Context, work store.Work, nudge <-chan struct{}) (time.Time, error) {
			return handle(store.Attempt(ctx), work, nudge)
		}
	})
}

func sendThroughRefusals(t *testing.T, wrap func(scheduler.Handler) scheduler.Handler) {
	synctest.Test(t, func(t *testing.T) {
		db, err := boltdb.Open(filepath.Join(t.TempDir(), "remora.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		disk, platform := &fullDisk{Backend: db}, &counting{}
		records, _ := store.Open(t.Context(), disk)
		_ = records.Update(t.Context(), rig.Home.InitialID(), func(tx *store.Tx) error {
			tx.Send(rig.Home, chat.Outgoing{Text: "one"})
			tx.Send(rig.Home, chat.Outgoing{Text: "two"})
			tx.Show(rig.Home, "p", chat.Outgoing{Text: "card"})
			return nil
		})
		disk.until = time.Now().Add(time.Hour)

		log := slog.New(slog.DiscardHandler)
		d := outbox.New(records, map[string]chat.Adapter{rig.Home.Platform: platform}, nil, "", log)
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Hour)
		defer cancel()
		_ = scheduler.New(records, map[store.Kind]scheduler.Handler{store.KindDeliver: wrap(d.Deliver), store.KindPanel: wrap(d.Panel)}, log).Run(ctx)
		if n := platform.sends.Load(); n != 3 {
			t.Errorf("two replies and a card took %d sends", n)
		}
	})
}
