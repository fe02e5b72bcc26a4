package postgres

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"remora/internal/chat"
	"remora/store"
	"remora/test/kit/dbtest"
	"remora/test/kit/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustOpen(t *testing.T, url string) *DB {
	t.Helper()
	db, err := Open(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func put(t *testing.T, db *DB, scope chat.ID, value string) error {
	return db.Update(t.Context(), scope, func(kv store.KV) error { return kv.Put("k", []byte(value)) })
}

func expect(t *testing.T, db *DB, scope chat.ID, want string) {
	t.Helper()
	must(t, db.View(t.Context(), scope, func(kv store.KV) error {
		got, err := kv.Get("k")
		if string(got) != want {
			t.Errorf("the record is %q, want %q", got, want)
		}
		return err
	}))
}

func TestPostgreSQL(t *testing.T) {
	server := dbtest.StartPostgreSQL(t)
	t.Run("contract", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) store.Backend { return mustOpen(t, server.NewDatabase(t)) })
	})
	t.Run("a restart", func(t *testing.T) { restart(t, server) })
	for name, test := range map[string]func(*testing.T, string){
		"clients start at once and take turns": manyClients,
		"a client frozen between statements":   frozenWhenIdle,
		"a client frozen inside a message":     frozenInAMessage,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server.NewDatabase(t))
		})
	}
}

func restart(t *testing.T, server *dbtest.Postgres) {
	db := mustOpen(t, server.NewDatabase(t))
	var writers sync.WaitGroup
	for _, scope := range []chat.ID{"a", "b", "c", "d"} {
		writers.Go(func() { _ = put(t, db, scope, "before") })
	}
	writers.Wait()
	runs := 0
	err := db.Update(t.Context(), "a", func(kv store.KV) error {
		runs++
		server.Stop()
		return kv.Put("k", []byte("lost"))
	})
	if err == nil || runs != 1 {
		t.Errorf("a write that the server never saw ran %d times and gave %v", runs, err)
	}
	server.Start()
	expect(t, db, "a", "before")
	server.Stop()
	if put(t, db, "a", "down") == nil {
		t.Error("a write succeeded with no server")
	}
	server.Start()
	must(t, put(t, db, "a", "after"))
	expect(t, db, "a", "after")
}

func manyClients(t *testing.T, url string) {
	var clients sync.WaitGroup
	var inside atomic.Int32
	for range 5 {
		clients.Go(func() {
			db, err := Open(t.Context(), url)
			if err != nil {
				t.Error(err)
				return
			}
			defer db.Close()
			_, err = store.Open(t.Context(), db)
			for range 20 {
				err = errors.Join(err, db.Update(t.Context(), "a", func(kv store.KV) error {
					if inside.Add(1) != 1 {
						t.Error("two writers at once")
					}
					defer inside.Add(-1)
					old, err := kv.Get("k")
					return errors.Join(err, kv.Put("k", []byte(string(old)+"x")))
				}))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()
	expect(t, mustOpen(t, url), "a", strings.Repeat("x", 100))
}

func frozenWhenIdle(t *testing.T, url string) {
	frozen, other := mustOpen(t, url), mustOpen(t, url)
	err := frozen.Update(t.Context(), "a", func(kv store.KV) error {
		must(t, put(t, other, "a", "successor"))
		return kv.Put("k", []byte("stale"))
	})
	if err == nil {
		t.Error("the frozen client committed")
	}
	expect(t, frozen, "a", "successor")
}

func frozenInAMessage(t *testing.T, url string) {
	frozen, other := mustOpen(t, url), mustOpen(t, url)
	conn, err := frozen.lock(t.Context(), "a", func(*pgx.Batch) {})
	must(t, err)
	defer conn.Release()
	// The start of a batch stops the server's idle timer, and its end never comes.
	wire := conn.Conn().PgConn().Frontend()
	wire.SendParse(&pgproto3.Parse{Query: "SELECT 1"})
	must(t, wire.Flush())
	defer time.AfterFunc(time.Minute, func() { panic("the chat stayed locked") }).Stop()
	must(t, put(t, other, "a", "successor"))
}

func TestABadAddressIsNotQuoted(t *testing.T) {
	if _, err := Open(t.Context(), "postgres://me:hunter2@[broken/db"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
