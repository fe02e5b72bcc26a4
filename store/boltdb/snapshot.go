package boltdb

import (
	"errors"
	"os"

	"go.etcd.io/bbolt"
)

// Snapshot returns the database as it stands at one moment, in a file that is gone once closed.
// It is built anew, so what has been deleted is not in it. Writers go on meanwhile.
func (db *DB) Snapshot() (file *os.File, size int64, err error) {
	if err := db.Check(); err != nil {
		return nil, 0, err
	}
	fresh, err := begin(db.path)
	if err != nil {
		return nil, 0, err
	}
	file, err = os.OpenFile(fresh.raw.Name(), os.O_RDWR, 0)
	_ = os.Remove(fresh.raw.Name())
	if err == nil {
		err = new(outcome).run(func() (err error) {
			size, err = db.copyTo(fresh.bolt, file)
			return err
		})
	}
	if err = errors.Join(err, fresh.bolt.Close()); err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, size, nil
}

func (db *DB) copyTo(fresh *bbolt.DB, file *os.File) (size int64, err error) {
	f := db.file.Load()
	defer db.readers.enter(f.head.Load())()
	fresh.NoSync = true
	if err := bbolt.Compact(fresh, f.bolt, batchBytes); err != nil {
		return 0, err
	}
	err = fresh.View(func(tx *bbolt.Tx) error {
		size = tx.Size()
		return file.Truncate(size)
	})
	return size, err
}
