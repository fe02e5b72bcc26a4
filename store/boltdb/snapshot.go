package boltdb

import (
	"errors"
	"os"

	"go.etcd.io/bbolt"
)

// Snapshot returns the database as it stands at one moment, in a file that is gone once closed.
// It is built anew, so what has been deleted is not in it. Writers go on meanwhile.
func (db *DB) Snapshot() (*os.File, error) {
	if err := db.Check(); err != nil {
		return nil, err
	}
	fresh, err := begin(db.path)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(fresh.raw.Name(), os.O_RDWR, 0)
	_ = os.Remove(fresh.raw.Name())
	if err == nil {
		err = new(outcome).run(func() error { return db.copyTo(fresh.bolt, file) })
	}
	if err = errors.Join(err, fresh.bolt.Close()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (db *DB) copyTo(fresh *bbolt.DB, file *os.File) error {
	f := db.file.Load()
	defer db.readers.enter(f.head.Load())()
	fresh.NoSync = true
	if err := bbolt.Compact(fresh, f.bolt, 1<<20); err != nil {
		return err
	}
	return fresh.View(func(tx *bbolt.Tx) error { return file.Truncate(tx.Size()) })
}
