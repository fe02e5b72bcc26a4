package boltdb

import (
	"bytes"
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"go.etcd.io/bbolt"

	"remora/internal/chat"
	"remora/store"
)

// DB implements store.Backend. Writers that arrive during a commit share the
// next one, and a lone writer commits at once, on its own goroutine.
type DB struct {
	bolt *bbolt.DB

	mu      sync.Mutex
	waiting []*write
	leading bool
}

type write struct {
	scope chat.ID
	fn    func(store.KV) error
	err   error
	// turn receives true if this writer is to lead the next commit, false once it is committed.
	turn chan bool
}

// View implements store.Backend.
func (db *DB) View(_ context.Context, scope chat.ID, fn func(store.KV) error) error {
	return db.bolt.View(func(tx *bbolt.Tx) error { return fn(newScoped(tx, scope)) })
}

// Update implements store.Backend.
func (db *DB) Update(ctx context.Context, scope chat.ID, fn func(store.KV) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &write{scope: scope, fn: fn, turn: make(chan bool, 1)}
	db.mu.Lock()
	db.waiting = append(db.waiting, w)
	if !db.leading {
		db.leading = true
		w.turn <- true
	}
	db.mu.Unlock()
	if <-w.turn {
		db.lead()
	}
	return w.err
}

func (db *DB) lead() {
	db.mu.Lock()
	batch := db.waiting
	db.waiting = nil
	db.mu.Unlock()

	err := db.commit(batch)

	db.mu.Lock()
	if db.leading = len(db.waiting) > 0; db.leading {
		db.waiting[0].turn <- true
	}
	db.mu.Unlock()
	for _, w := range batch {
		if w.err == nil {
			w.err = err
		}
		w.turn <- false
	}
}

func (db *DB) commit(batch []*write) error {
	tx, err := db.bolt.Begin(true)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails only after Commit has closed the transaction.
	dirty := false
	for _, w := range batch {
		kv := newScoped(tx, w.scope)
		if w.err = apply(w.fn, kv); w.err == nil {
			dirty = dirty || len(kv.undo) > 0
		} else if err := kv.rollback(); err != nil {
			return err
		}
	}
	if !dirty {
		return nil
	}
	return tx.Commit()
}

// apply keeps one chat's panic from failing the others in the batch.
func apply(fn func(store.KV) error, kv store.KV) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic in a transaction: %v\n%s", fault, debug.Stack())
		}
	}()
	return fn(kv)
}

// Due implements store.Backend.
func (db *DB) Due(_ context.Context, visit func(store.Wake) bool) error {
	return db.bolt.View(func(tx *bbolt.Tx) error {
		cursor := tx.Bucket(dueBucket).Cursor()
		for key, _ := cursor.First(); key != nil; key, _ = cursor.Next() {
			wake, err := parseDueKey(key)
			if err != nil || !visit(wake) {
				return err
			}
		}
		return nil
	})
}

// Chats implements store.Backend.
func (db *DB) Chats(context.Context) (ids []chat.ID, err error) {
	err = db.bolt.View(func(tx *bbolt.Tx) error {
		cursor := tx.Bucket(recordsBucket).Cursor()
		for key, _ := cursor.Seek([]byte{1}); key != nil; {
			id, _, _ := bytes.Cut(key, []byte{0})
			ids = append(ids, chat.ID(id))
			key, _ = cursor.Seek([]byte(string(id) + "\x01"))
		}
		return nil
	})
	return ids, err
}

// Close implements store.Backend.
func (db *DB) Close() error { return db.bolt.Close() }
