package store_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"remora/internal/chat"
	"remora/store"
	"remora/store/boltdb"
)

var errDown = errors.New("the server is down")

// flaky refuses to begin until a time, or loses the next commit.
type flaky struct {
	store.Backend
	downUntil  time.Time
	loseCommit bool
}

func (f *flaky) Update(ctx context.Context, scope chat.ID, fn func(store.KV) error) error {
	if time.Now().Before(f.downUntil) {
		return errDown
	}
	return f.Backend.Update(ctx, scope, func(kv store.KV) error {
		err := fn(kv)
		if f.loseCommit {
			f.loseCommit, err = false, errDown
		}
		return err
	})
}

func TestAnAttemptWaitsOutAnOutageButNotALostCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, err := boltdb.Open(filepath.Join(t.TempDir(), "db"))
		must(t, err)
		defer db.Close()
		backend := &flaky{Backend: db}
		s, err := store.Open(t.Context(), backend)
		must(t, err)
		runs := 0
		expect := func(ctx context.Context, result, want error, wantRuns int) {
			t.Helper()
			err := s.Update(ctx, "a", func(*store.Tx) error {
				runs++
				return result
			})
			if !errors.Is(err, want) || runs != wantRuns {
				t.Fatalf("got %v after %d runs, want %v after %d", err, runs, want, wantRuns)
			}
		}
		attempt, declined := store.Attempt(t.Context()), errors.New("declined")
		backend.downUntil = time.Now().Add(time.Minute)
		expect(t.Context(), nil, errDown, 0)
		expect(attempt, declined, declined, 1)
		expect(attempt, nil, nil, 2)

		backend.loseCommit = true
		expect(attempt, nil, errDown, 3)
		expect(attempt, nil, errDown, 3)
		expect(store.Attempt(t.Context()), nil, nil, 4)

		backend.downUntil = time.Now().Add(time.Hour)
		brief, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		expect(context.WithoutCancel(store.Attempt(brief)), nil, errDown, 4)
	})
}
