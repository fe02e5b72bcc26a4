// Package boltdb is the store's backend on a single bbolt file.
package boltdb

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"

	"remora/store"
)

var (
	// A chat's records sort together, so that its commit dirties few pages.
	recordsBucket = []byte("records")
	dueBucket     = []byte("due")
)

// ErrInUse means that another process has the database open.
var ErrInUse = errors.New("another Remora is using")

// Open opens or creates the database at path. A file that a quick look finds damaged is refused and left as it is.
func Open(path string) (*DB, error) { return open(path, false, false) }

// OpenAndMend is Open that rebuilds a damaged file, if anything in it can be read.
func OpenAndMend(path string) (*DB, error) { return open(path, false, true) }

// OpenToRead opens an existing database that no process is writing to, and never changes it.
func OpenToRead(path string) (*DB, error) { return open(path, true, false) }

func open(path string, readOnly, mend bool) (*DB, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && !readOnly {
		if err := create(path); err != nil {
			return nil, err
		}
	}
	raw, err := lock(path, readOnly)
	if err != nil {
		return nil, err
	}
	db := &DB{path: path, readOnly: readOnly, Mended: make(chan struct{}, 1)}
	db.readers.open = map[*meta]int{}
	// bbolt believes the meta page and the freelist, and may write as it opens.
	usable, flaw := inspect(raw)
	if flaw != nil && mend {
		fresh, err := db.salvage(raw, readMetas(raw), nil)
		if err == nil {
			db.file.Store(fresh)
			return db, raw.Close()
		}
		flaw = fmt.Errorf("%w, and it could not be rebuilt: %w", flaw, err)
		_ = db.fail(err)
	}
	if flaw != nil && (!mend || !usable) {
		raw.Close()
		return nil, damaged(path, flaw, mend)
	}
	f, err := attach(raw, readOnly)
	if err != nil {
		return nil, err
	}
	db.file.Store(f)
	return db, nil
}

// lock opens a file with the lock that bbolt will take.
func lock(path string, readOnly bool) (*os.File, error) {
	flag, how := os.O_RDWR, unix.LOCK_EX
	if readOnly {
		flag, how = os.O_RDONLY, unix.LOCK_SH
	}
	for range 3 {
		raw, err := os.OpenFile(path, flag, 0)
		if err != nil {
			return nil, err
		}
		if err = unix.Flock(int(raw.Fd()), how|unix.LOCK_NB); err == nil {
			// Its holder may have put a rebuilt one in its place.
			held, _ := raw.Stat()
			if named, _ := os.Stat(path); os.SameFile(held, named) {
				return raw, nil
			}
		}
		raw.Close()
		if err != nil && !errors.Is(err, unix.EWOULDBLOCK) {
			return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
		}
		time.Sleep(40 * time.Millisecond)
	}
	return nil, fmt.Errorf("%w %s: stop it, or set REMORA_DATA to another folder", ErrInUse, path)
}

// unfinished is the pattern of a database that is being built beside the one at path.
func unfinished(path string) string { return filepath.Base(path) + ".*.new" }

// begin makes a database with no buckets beside the one at path.
func begin(path string) (*file, error) {
	raw, err := os.CreateTemp(filepath.Dir(path), unfinished(path))
	if err != nil {
		return nil, err
	}
	f, err := attach(raw, false)
	if err != nil {
		_ = os.Remove(raw.Name())
	}
	return f, err
}

func createBuckets(tx *bbolt.Tx) error {
	_, records := tx.CreateBucket(recordsBucket)
	_, due := tx.CreateBucket(dueBucket)
	return errors.Join(records, due)
}

// create builds the file under another name, so that a crash leaves no half-made database.
func create(path string) error {
	f, err := begin(path)
	if err != nil {
		return err
	}
	defer os.Remove(f.raw.Name())
	if err = errors.Join(f.bolt.Update(createBuckets), f.bolt.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link cannot replace a database that another process just made.
	if err := os.Link(f.raw.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func damaged(path string, cause error, triedMending bool) error {
	advice := "run `remora salvage`, or restore a backup"
	if triedMending {
		advice = "restore a backup, or move it away to start afresh"
	}
	return fmt.Errorf("%s %w (%w): %s; it was left untouched", path, store.ErrDamaged, cause, advice)
}
