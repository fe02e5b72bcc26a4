package workspace

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"remora/locales"
)

const (
	journalName = "journal.db"
	// format is the version of everything under checkpointsDir.
	format = "1"
)

var (
	metaBucket     = []byte("meta")
	indexBucket    = []byte("index")    // folder → packed entries
	blobsBucket    = []byte("blobs")    // digest → small content
	runsBucket     = []byte("runs")     // run → runLog
	requestsBucket = []byte("requests") // request → receipt

	formatKey = []byte("format")
	// openKey names the run whose change has begun and not been scanned since.
	openKey = []byte("open")
)

// runLog is what one run changed.
type runLog struct {
	// Order rises with each call's change in the workspace. Undone is the same count at its undoing, or 0.
	Order, Undone uint64
	// At is the time of its latest call, and Touched that of its latest change, in the background too.
	At, Touched  time.Time
	Conversation string
	Changes      map[string]change
}

// journal is a workspace's checkpoints. It is open only while in use and
// caches nothing, so an idle chat costs no memory and any process may open it next.
type journal struct {
	h   *History
	dir string
	db  *bbolt.DB
	// small holds new blobs that are not in db yet.
	small     map[digest][]byte
	smallSize int
	newFiles  bool
	// spare is the room left for copies, once it has been measured.
	spare *int64
	// reversed holds the paths that an undo has just changed, which are no run's doing.
	reversed map[string]bool
	// disowned are the folders whose making is no run's doing.
	disowned []string
}

func (d *folders) hasJournal() bool {
	_, err := os.Stat(d.checkpoints(journalName))
	return err == nil
}

// withJournal opens the journal under its lock, and creates it if need be.
func (h *History) withJournal(ctx context.Context, use func(*journal) error) error {
	h.locks.journal.Lock()
	defer h.locks.journal.Unlock()
	dir, err := h.dirs.makePrivate(checkpointsDir)
	if err != nil {
		return err
	}
	name := filepath.Join(dir, journalName)
	db, err := openJournal(ctx, name)
	if errors.Is(err, bolterrors.ErrInvalid) || errors.Is(err, bolterrors.ErrChecksum) {
		// Losing old checkpoints is better than a chat that can never change a file again.
		if err = os.Rename(name, name+".damaged"); err == nil {
			db, err = openJournal(ctx, name)
		}
	}
	if err != nil {
		return Explain(err, "")
	}
	defer db.Close()
	db.AllocSize = 1 << 20
	j := &journal{h: h, dir: dir, db: db, small: map[digest][]byte{}}
	if err := j.checkFormat(); err != nil {
		return err
	}
	return Explain(use(j), "")
}

// openJournal waits while another process has the file open, until ctx ends.
func openJournal(ctx context.Context, name string) (*bbolt.DB, error) {
	options := *bbolt.DefaultOptions
	options.Timeout = 200 * time.Millisecond
	for {
		if db, err := bbolt.Open(name, 0o600, &options); !errors.Is(err, bolterrors.ErrTimeout) {
			return db, err
		} else if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
}

func (j *journal) checkFormat() error {
	switch found := j.meta(formatKey); found {
	case format:
		return nil
	case "":
	default:
		return locales.New("workspace.newer").With("Format", found)
	}
	return j.db.Update(func(tx *bbolt.Tx) error {
		for _, name := range [][]byte{metaBucket, indexBucket, blobsBucket, runsBucket, requestsBucket} {
			if _, err := tx.CreateBucketIfNotExists(name); err != nil {
				return err
			}
		}
		return tx.Bucket(metaBucket).Put(formatKey, []byte(format))
	})
}

func (j *journal) meta(key []byte) string { return string(j.get(metaBucket, key)) }

// get returns a copy of a value, or nil. Reading an open database cannot fail.
func (j *journal) get(bucket, key []byte) (value []byte) {
	_ = j.db.View(func(tx *bbolt.Tx) error {
		if b := tx.Bucket(bucket); b != nil {
			value = bytes.Clone(b.Get(key))
		}
		return nil
	})
	return value
}

func (j *journal) index() (index, error) {
	x := index{}
	return x, j.db.View(func(tx *bbolt.Tx) error {
		return tx.Bucket(indexBucket).ForEach(func(dir, packed []byte) error {
			x[string(dir)] = string(packed)
			return nil
		})
	})
}

// saveIndex writes in order of key, which bbolt needs to stay fast in a large transaction.
func saveIndex(tx *bbolt.Tx, r *scanResult) error {
	bucket := tx.Bucket(indexBucket)
	for _, dir := range r.gone {
		if err := bucket.Delete([]byte(dir)); err != nil {
			return err
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(r.fresh)) {
		if err := bucket.Put([]byte(dir), []byte(pack(r.fresh[dir]))); err != nil {
			return err
		}
	}
	return nil
}

// save stores a record as a gob, because a file's name need not be valid UTF-8.
func save[T any](tx *bbolt.Tx, bucket []byte, key string, value T) error {
	var raw bytes.Buffer
	if err := gob.NewEncoder(&raw).Encode(value); err != nil {
		return err
	}
	return tx.Bucket(bucket).Put([]byte(key), raw.Bytes())
}

// decode gives the zero value for a missing record.
func decode[T any](raw []byte) (value T, err error) {
	if raw != nil {
		err = gob.NewDecoder(bytes.NewReader(raw)).Decode(&value)
	}
	return value, err
}

// writeNote saves a record in a file of its own.
func writeNote[T any](name string, value T) error {
	note, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(note).Encode(value), note.Close())
}

func loadAll[T any](j *journal, bucket []byte) (map[string]T, error) {
	all := map[string]T{}
	return all, j.db.View(func(tx *bbolt.Tx) error {
		return tx.Bucket(bucket).ForEach(func(key, raw []byte) (err error) {
			all[string(key)], err = decode[T](raw)
			return err
		})
	})
}
