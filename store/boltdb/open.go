// Package boltdb is the store's backend on a single bbolt file.
package boltdb

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

var (
	// A chat's records sort together, so that its commit dirties few pages.
	recordsBucket = []byte("records")
	dueBucket     = []byte("due")
)

// ErrInUse means that another process has the database open.
var ErrInUse = errors.New("another Remora is using")

// Open opens or creates the database at path. A damaged file is refused and left as it is.
func Open(path string) (*DB, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = create(path)
	case err == nil && info.Size() == 0:
		err = damaged(path, errors.New("it is empty"))
	}
	if err != nil {
		return nil, err
	}
	// Opening for writing may itself write, so the file is first checked read-only.
	if err := inspect(path); err != nil {
		return nil, err
	}
	bolt, err := open(path, false)
	if err != nil {
		return nil, err
	}
	return &DB{bolt: bolt}, nil
}

// OpenToRead opens an existing database that no process is writing to, and never changes it.
func OpenToRead(path string) (*DB, error) {
	if err := inspect(path); err != nil {
		return nil, err
	}
	bolt, err := open(path, true)
	if err != nil {
		return nil, err
	}
	return &DB{bolt: bolt}, nil
}

func open(path string, readOnly bool) (*bbolt.DB, error) {
	bolt, err := bbolt.Open(path, 0o600, &bbolt.Options{
		ReadOnly:     readOnly,
		Timeout:      100 * time.Millisecond,
		FreelistType: bbolt.FreelistMapType,
		// Address space only: growing within it needs no remap, which waits for readers.
		InitialMmapSize: 1 << 28,
	})
	var system *fs.PathError
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%w %s: stop it, or set REMORA_DATA to another folder", ErrInUse, path)
	case errors.As(err, &system):
		return nil, err
	case err != nil:
		return nil, damaged(path, err)
	}
	bolt.AllocSize = 1 << 20
	return bolt, nil
}

// create builds the file under another name, so that a crash leaves no half-made database.
func create(path string) error {
	fresh := fmt.Sprintf("%s.%d.new", path, os.Getpid())
	_ = os.Remove(fresh)
	defer os.Remove(fresh)
	bolt, err := open(fresh, false)
	if err != nil {
		return err
	}
	err = bolt.Update(func(tx *bbolt.Tx) error {
		_, records := tx.CreateBucket(recordsBucket)
		_, due := tx.CreateBucket(dueBucket)
		return errors.Join(records, due)
	})
	if err = errors.Join(err, bolt.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link cannot replace a database that another process just made.
	if err := os.Link(fresh, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// inspectKeys bounds the walk at start-up, so that a large database starts as fast as a small one.
const inspectKeys = 20_000

func inspect(path string) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			err = damaged(path, fmt.Errorf("%v", fault))
		}
	}()
	bolt, err := open(path, true)
	if err != nil {
		return err
	}
	defer bolt.Close()
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return bolt.View(func(tx *bbolt.Tx) error {
		if tx.Size() > info.Size() {
			return damaged(path, errors.New("it is cut short"))
		}
		for _, name := range [][]byte{recordsBucket, dueBucket} {
			bucket := tx.Bucket(name)
			if bucket == nil {
				return damaged(path, errors.New("it is not a Remora database"))
			}
			cursor := bucket.Cursor()
			key, _ := cursor.First()
			for n := 0; key != nil && n < inspectKeys; n++ {
				key, _ = cursor.Next()
			}
		}
		return nil
	})
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s is damaged (%w): restore a backup, or move it away to start afresh; it was left untouched", path, cause)
}
