package scheduler

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"remora/store"
	"remora/store/boltdb"
)

func TestWorkRunsWhenDueWhateverCameBeforeTheStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, err := boltdb.Open(filepath.Join(t.TempDir(), "db"))
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		records, _ := store.Open(t.Context(), db)
		start := time.Now()
		var mu sync.Mutex
		var ran []string
		handle := func(ctx context.Context, work store.Work, _ <-chan struct{}) (time.Time, error) {
			mu.Lock()
			defer mu.Unlock()
			ran = append(ran, fmt.Sprint(work.Key, "@", time.Since(start)))
			if len(ran) == 1 {
				panic("once")
			}
			return time.Time{}, records.Update(ctx, work.Chat, func(tx *store.Tx) error {
				tx.SetDue(work.Kind, work.Key, time.Time{})
				return nil
			})
		}
		s := New(records, map[store.Kind]Handler{"k": handle}, slog.New(slog.DiscardHandler))
		err = records.Update(t.Context(), "a", func(tx *store.Tx) error {
			tx.Wake("k", "now", start)
			tx.Wake("k", "later", start.Add(100*time.Second))
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if err := s.Run(ctx); err != nil || fmt.Sprint(ran) != "[now@0s now@1s later@1m40s]" {
			t.Fatalf("ran %v: %v", ran, err)
		}
	})
}
