package boltdb

import (
	"bytes"
	"context"
	"errors"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"remora/internal/chat"
	"remora/store"
)

// reader is a transaction that only reads. If it meets a damaged page, it has the
// database rebuilt and goes on in the new one, so its caller sees no failure.
type reader struct {
	db           *DB
	file         *file
	tx           *bbolt.Tx
	records, due tree
	prefix       string
	// broken is set if the top page is damaged.
	broken error
	leave  func()
}

func (db *DB) read(scope chat.ID, fn func(*reader) error) error {
	r := &reader{db: db, prefix: string(scope) + "\x00"}
	if err := r.begin(); err != nil {
		return err
	}
	defer r.end()
	var ended error
	// A value is read by the caller, and may lie on a bad sector.
	if fault := guarded(func() error { ended = fn(r); return nil }); fault != nil {
		r.end()
		return errors.Join(fault, db.rebuild(r.file, nil))
	}
	return ended
}

func (r *reader) begin() (err error) {
	for {
		f := r.db.file.Load()
		if !f.headIntact() {
			r.db.writing.Lock()
			err = f.restoreHead()
			r.db.writing.Unlock()
		}
		leave := r.db.readers.enter(f.head.Load())
		if err == nil {
			r.tx, err = f.bolt.Begin(false)
		}
		if err == nil {
			r.file, r.leave = f, leave
			r.records, r.due, r.broken = f.trees(r.tx)
			return nil
		}
		leave()
		if f == r.db.file.Load() {
			return err
		}
		err = nil // a rebuild has closed it meanwhile
	}
}

func (r *reader) end() {
	if r.tx != nil {
		_ = r.tx.Rollback()
		r.leave()
		r.tx = nil
	}
}

// do runs step, and again in the rebuilt database if it met damage.
func (r *reader) do(step func() error) error {
	for mended := false; ; mended = true {
		err := r.broken
		if err == nil {
			err = step()
		}
		if !errors.Is(err, errPage) || mended {
			return err
		}
		r.end()
		failure := r.db.rebuild(r.file, nil)
		if err := r.begin(); err != nil {
			r.broken = err
			return err
		} else if failure != nil {
			return failure
		}
	}
}

func (r *reader) Get(key string) (value []byte, err error) {
	err = r.do(func() (err error) {
		value, err = r.records.get([]byte(r.prefix + key))
		return err
	})
	return value, err
}

func (r *reader) Scan(from, to string, backwards bool, visit func(string, []byte) bool) error {
	left := keyRange{[]byte(r.prefix + from), []byte(r.prefix + to)}
	return r.do(func() error {
		var last string
		var visited bool
		err := r.records.scan(walk{keyRange: left, backwards: backwards}, func(key, value []byte) bool {
			last, visited = string(key[len(r.prefix):]), true
			return visit(last, value)
		})
		if visited && backwards {
			left.to = []byte(r.prefix + last)
		} else if visited {
			left.from = []byte(r.prefix + last + "\x00")
		}
		return err
	})
}

func (r *reader) DueAt(kind store.Kind, key string) (time.Time, error) {
	raw, err := r.Get(workKey(kind, key))
	return parseTime(raw), err
}

func (*reader) Put(string, []byte) error                   { return bolterrors.ErrTxNotWritable }
func (*reader) Delete(string) error                        { return bolterrors.ErrTxNotWritable }
func (*reader) SetDue(store.Kind, string, time.Time) error { return bolterrors.ErrTxNotWritable }

// Due implements store.Backend. It passes over damage before it has it mended, so that what can be
// read is visited even if that fails. After a rebuild it begins again, so work may be seen twice.
func (db *DB) Due(_ context.Context, visit func(store.Wake) bool) error {
	return db.read(store.Global, func(r *reader) error {
		return r.do(func() error {
			var garbled error
			err := r.due.scan(walk{hole: passOver}, func(key, _ []byte) bool {
				wake, ok := parseDueKey(key)
				if !ok {
					garbled = errPage
				}
				return !ok || visit(wake)
			})
			return errors.Join(err, garbled)
		})
	})
}

// Chats implements store.Backend. It reads one key of each.
func (db *DB) Chats(context.Context) (ids []chat.ID, err error) {
	err = db.read(store.Global, func(r *reader) (err error) {
		for from := []byte{1}; from != nil && err == nil; {
			var next []byte
			err = r.do(func() error {
				return r.records.scan(walk{keyRange: keyRange{from: from}}, func(key, _ []byte) bool {
					id, _, _ := bytes.Cut(key, []byte{0})
					ids = append(ids, chat.ID(id))
					next = []byte(string(id) + "\x01")
					return false
				})
			})
			from = next
		}
		return err
	})
	return ids, err
}
