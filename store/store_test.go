package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remora/internal/chat"
	"remora/store"
	"remora/store/boltdb"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) (*store.Store, error) {
	t.Helper()
	db, err := boltdb.Open(path)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return store.Open(t.Context(), db)
}

func TestAnInterruptedMigrationResumesAndOlderBuildsThenRefuse(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db, err := boltdb.Open(path)
	must(t, err)
	s, err := store.Open(t.Context(), db)
	must(t, err)
	for _, id := range []chat.ID{"a", "b"} {
		must(t, s.Update(t.Context(), id, func(tx *store.Tx) error {
			store.Settings.Put(tx, store.Chat{Title: "old"})
			return nil
		}))
	}
	failAt := chat.ID("b")
	step := func(tx *store.Tx) error {
		store.Settings.Put(tx, store.Chat{Title: store.Settings.Get(tx).Title + "+"})
		if tx.Chat() == failAt {
			return errors.New("disk full")
		}
		return nil
	}
	if s.MigrateWith(t.Context(), step) == nil {
		t.Fatal("the failure was not reported")
	}
	failAt = "none"
	must(t, s.MigrateWith(t.Context(), step))
	for _, id := range []chat.ID{"a", "b"} {
		must(t, s.View(t.Context(), id, func(tx *store.Tx) error {
			if title := store.Settings.Get(tx).Title; title != "old+" {
				t.Errorf("%s is %q, want it migrated exactly once", id, title)
			}
			return nil
		}))
	}
	must(t, db.Close())

	before, _ := os.ReadFile(path)
	if _, err := open(t, path); err == nil || !strings.Contains(err.Error(), "run a newer Remora") {
		t.Fatalf("got %v", err)
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Error("the newer file was changed")
	}
}

func TestLogsKeepTheirKeysApartAndNeverReuseNumbers(t *testing.T) {
	s, err := open(t, filepath.Join(t.TempDir(), "db"))
	must(t, err)
	must(t, s.Update(t.Context(), "a", func(tx *store.Tx) error {
		for range 20 {
			store.Activity.Append(tx, "thread-1", store.ActivityEntry{Tool: "one"})
			store.Activity.Append(tx, "thread-12", store.ActivityEntry{Tool: "twelve"})
		}
		store.Activity.Trim(tx, "thread-1", 3)
		store.Activity.Delete(tx, "thread-1", 20)
		store.Activity.Append(tx, "thread-1", store.ActivityEntry{Tool: "one"})
		all, newest := store.Activity.After(tx, "thread-1", 0, 0), store.Activity.Newest(tx, "thread-1", 2)
		if len(all) != 3 || all[0].Seq != 18 || len(newest) != 2 || newest[0].Seq != 21 || newest[1].Seq != 19 {
			t.Errorf("all %v, newest %v", all, newest)
		}
		if n := len(store.Activity.After(tx, "thread-12", 0, 0)); n != 20 {
			t.Errorf("the other key has %d entries", n)
		}
		return nil
	}))
}

func TestSpendingExpiresButIsNoReasonToTidyAgain(t *testing.T) {
	s, err := open(t, filepath.Join(t.TempDir(), "db"))
	must(t, err)
	must(t, s.Write(t.Context(), "a", func(tx *store.Tx) {
		store.Spending.Put(tx, "old", store.Spent{Day: time.Now().Add(-32 * store.Day)})
		store.Spending.Put(tx, "new", store.Spent{Day: time.Now()})
		inTables, inLogs := tx.Expire(store.Lives{})
		if left := store.Spending.All(tx); inTables || inLogs || len(left) != 1 || left[0].Key != "new" {
			t.Errorf("more in tables: %v, in logs: %v, left: %v", inTables, inLogs, left)
		}
		store.Seen.Put(tx, "event", time.Now())
		if inTables, _ := tx.Expire(store.Lives{}); !inTables {
			t.Error("a recent event would never expire")
		}
	}))
}
