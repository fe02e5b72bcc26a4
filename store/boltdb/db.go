package boltdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"remora/internal/chat"
	"remora/internal/disk"
	"remora/store"
)

// DB implements store.Backend. Writers that arrive during a commit share the
// next one, and a lone writer commits at once, on its own goroutine.
type DB struct {
	// Reserve, if set before the database is shared, has it hold room ahead of its commits.
	Reserve *disk.Reserve
	// Mended receives after each rebuild, and each failure to make one.
	Mended chan struct{}

	path     string
	readOnly bool
	file     atomic.Pointer[file]
	readers  readers
	// writing is held by whatever changes the file: a commit, a wipe or a rebuild.
	writing sync.Mutex
	closed  bool
	// unmended is why the last rebuild failed, and refused is set if the last commit did.
	unmended atomic.Pointer[failure]
	refused  atomic.Bool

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
	return db.read(scope, func(r *reader) error { return fn(r) })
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

	err := db.commitAndMend(batch)

	db.mu.Lock()
	db.leading = len(db.waiting) > 0
	if db.leading {
		db.waiting[0].turn <- true
	}
	db.mu.Unlock()
	for _, w := range batch {
		w.err = cmp.Or(w.err, err)
		w.turn <- false
	}
}

// outcome is what a commit found besides its error.
type outcome struct {
	// began is false if no writer ran. suspect means a panic, which damage may have caused.
	began, damaged, suspect bool
}

func (db *DB) commitAndMend(batch []*write) error {
	for again := false; ; again = true {
		db.writing.Lock()
		f := db.file.Load()
		var found outcome
		err := db.commit(f, batch, &found)
		db.writing.Unlock()
		if found.suspect && errors.Is(db.check(f, false), errPage) {
			found.damaged = true
			for _, w := range batch {
				if errors.Is(w.err, errPanic) {
					w.err = errPage
				}
			}
			if errors.Is(err, errPanic) {
				err = errPage
			}
		}
		if !found.damaged && !errors.Is(err, errPage) || db.rebuild(f, nil) != nil || found.began || again {
			return err
		}
	}
}

func (db *DB) commit(f *file, batch []*write, found *outcome) error {
	if err := f.restoreHead(); err != nil {
		return err
	}
	tx, err := f.bolt.Begin(true)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails only after Commit has closed the transaction.
	records, due, err := f.trees(tx)
	if err == nil {
		err = f.checkFreelist(records.pages)
	}
	if err != nil {
		return err
	}
	found.began = true
	var size int64
	for _, w := range batch {
		kv := newScopeTx(tx, w.scope)
		kv.records.tree, kv.due.tree = &records, &due
		if w.err = found.run(func() error { return w.fn(kv) }); w.err == nil {
			size += kv.size
		} else if err := found.run(kv.rollback); err != nil {
			return err
		}
		found.damaged = found.damaged || kv.damaged
	}
	if size == 0 {
		return nil
	}
	// Without the room, free pages may still take the commit.
	_ = f.makeRoom(db.Reserve, 2*size)
	txid := tx.ID()
	err = found.run(tx.Commit)
	db.refused.Store(err != nil)
	if err == nil {
		return f.committed(txid)
	} else if disk.IsFull(err) { // Some file systems never write in place.
		db.Reserve.Give(headroom / 2)
	}
	// A failure to flush leaves the new meta page in place.
	return errors.Join(err, f.readHead())
}

var errPanic = errors.New("panic in a transaction")

// run keeps one chat's panic from failing the others in the batch.
func (o *outcome) run(step func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			o.suspect, err = true, fmt.Errorf("%w: %v\n%s", errPanic, fault, debug.Stack())
		}
	}()
	return step()
}

// Writable returns an error if the last commit failed, and the next would too.
func (db *DB) Writable() error {
	if !db.refused.Load() {
		return nil
	}
	db.writing.Lock()
	defer db.writing.Unlock()
	f := db.file.Load()
	f.held = 0
	if err := errors.Join(f.makeRoom(db.Reserve, 0), f.raw.Sync()); err != nil {
		return err
	}
	head := f.head.Load()
	_, err := f.raw.WriteAt(make([]byte, head.pageSize), int64(head.pages)*head.pageSize)
	return err
}

// Close implements store.Backend.
func (db *DB) Close() error {
	db.writing.Lock()
	db.closed = true
	db.writing.Unlock()
	return db.file.Load().bolt.Close()
}
