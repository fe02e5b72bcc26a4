package boltdb

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"go.etcd.io/bbolt"
)

// Snapshot returns the database as it stands at one moment, in a file that is gone once closed.
// It is built anew, so what has been deleted is not in it. Writers go on meanwhile.
func (db *DB) Snapshot() (_ *os.File, err error) {
	file, err := os.CreateTemp(filepath.Split(db.bolt.Path() + ".*.new"))
	if err != nil {
		return nil, err
	}
	fresh, err := open(file.Name(), false)
	_ = os.Remove(file.Name())
	if err == nil {
		err = errors.Join(db.pour(fresh, file), fresh.Close())
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (db *DB) pour(fresh *bbolt.DB, file *os.File) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			err = damaged(db.bolt.Path(), fmt.Errorf("%v", fault))
		}
	}()
	fresh.NoSync = true
	if err := bbolt.Compact(fresh, db.bolt, 1<<20); err != nil {
		return err
	}
	return fresh.View(func(tx *bbolt.Tx) error { return file.Truncate(tx.Size()) })
}
