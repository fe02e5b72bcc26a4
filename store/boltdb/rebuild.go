package boltdb

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
	"remora/internal/datadir"
	"remora/internal/disk"
	"remora/store"
	"remora/store/damage"
)

const (
	// rebuildPause follows a failed rebuild, since each try holds up every chat.
	rebuildPause     = time.Minute
	damagedFilesKept = 3
)

type failure struct {
	err error
	at  time.Time
}

func (db *DB) damagedFolder() string { return filepath.Join(filepath.Dir(db.path), datadir.Damaged) }

// Unmended returns why the database is still damaged, if it is known to be.
func (db *DB) Unmended() error {
	if last := db.unmended.Load(); last != nil {
		return last.err
	}
	return nil
}

func (db *DB) fail(cause error) error {
	err := fmt.Errorf("%s %w, and could not be rebuilt: %w", db.path, store.ErrDamaged, cause)
	db.unmended.Store(&failure{err, time.Now()})
	db.announce()
	return err
}

func (db *DB) announce() {
	select {
	case db.Mended <- struct{}{}:
	default:
	}
}

// Rebuild implements store.Rebuilder.
func (db *DB) Rebuild(scope chat.ID, bad []string) error {
	f, keys := db.file.Load(), map[string]bool{}
	err := db.read(scope, func(r *reader) error {
		for _, key := range bad {
			if value, err := r.Get(key); err != nil {
				return err
			} else if value != nil { // another reader may have had it removed
				keys[r.prefix+key] = true
			}
		}
		return nil
	})
	if err != nil || len(keys) == 0 {
		return err
	}
	return db.rebuild(f, keys)
}

// rebuild replaces a damaged file, unless another caller already has. Writers wait meanwhile.
func (db *DB) rebuild(old *file, bad map[string]bool) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	switch last := db.unmended.Load(); {
	case old != db.file.Load():
		return nil
	case db.readOnly || db.closed:
		return damaged(db.path, errors.New("a page or a record cannot be read"), false)
	case last != nil && time.Since(last.at) < rebuildPause:
		return last.err
	}
	// The older meta page may be damaged, but the latest is known.
	head := *old.head.Load()
	metas := append([]meta{head}, slices.DeleteFunc(readMetas(old.raw), func(m meta) bool { return m.txid >= head.txid })...)
	fresh, err := db.salvage(old.raw, metas, bad)
	if err != nil {
		return db.fail(err)
	}
	db.file.Store(fresh)
	db.unmended.Store(nil)
	// Closing waits for its readers.
	go old.bolt.Close()
	return nil
}

// salvage builds a database from what can be read of a damaged one, which is kept under another name.
func (db *DB) salvage(raw *os.File, metas []meta, bad map[string]bool) (_ *file, err error) {
	found := findReadable(raw, metas)
	// At start-up, the meta page that cannot be read may have been the later one.
	found.behind = found.behind || len(metas) == 1 && db.file.Load() == nil
	if err := db.removeUnfinished(); err != nil {
		return nil, err
	}
	data, need := filepath.Dir(db.path), found.size()+headroom/4
	// At start-up, and for `remora salvage`, the reserve is only a file.
	defer cmp.Or(db.Reserve, disk.NewReserve(filepath.Join(data, datadir.Reserve))).Lend(need)()
	if free := disk.Measure(data).Free; free < need {
		return nil, fmt.Errorf("that takes %s of disk, and %s is free", humanize.Bytes(uint64(need)), humanize.Bytes(uint64(free)))
	}
	fresh, err := begin(db.path)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			fresh.bolt.Close()
			_ = os.Remove(fresh.raw.Name())
		}
	}()
	now := time.Now()
	report := damage.Report{At: now, Aside: filepath.Join(db.damagedFolder(), now.UTC().Format("20060102-150405.000000")+".db"), Behind: found.behind}
	fresh.bolt.NoSync = true
	err = new(outcome).run(func() (err error) {
		report.Losses, err = copyRecords(found, fresh.bolt, bad, damage.People(data))
		return err
	})
	fresh.bolt.NoSync = false
	if err = errors.Join(err, fresh.bolt.Sync(), fresh.readHead()); err != nil {
		return nil, err
	}
	// At every step the database's name leads to a whole file, and a loss is on record before it takes effect.
	if err := errors.Join(os.MkdirAll(db.damagedFolder(), 0o700), os.Link(db.path, report.Aside)); err != nil {
		return nil, err
	}
	if err = damage.Add(data, report); err == nil {
		err = os.Rename(fresh.raw.Name(), db.path)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(report.Aside))
	}
	_ = disk.SyncFolder(data) // There is no way back, and the damaged file would only be rebuilt again.
	db.dropOldDamagedFiles()
	db.announce()
	return fresh, nil
}

// dropOldDamagedFiles keeps a failing disk from being filled with damaged files.
func (db *DB) dropOldDamagedFiles() {
	kept, _ := os.ReadDir(db.damagedFolder())
	for _, old := range kept[:max(0, len(kept)-damagedFilesKept)] {
		_ = os.Remove(filepath.Join(db.damagedFolder(), old.Name()))
	}
}
