package boltdb

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"remora/internal/ctxio"
	"remora/internal/disk"
)

const (
	// wipePages is how many pages are wiped while the writers wait.
	wipePages = 512
	// readersPatience is how long the writers wait with a wipe for older readers to end.
	readersPatience = 20 * time.Millisecond
)

// readers counts the open read transactions by the commit that was the latest as each began.
type readers struct {
	mu   sync.Mutex
	open map[*meta]int
}

func (r *readers) enter(head *meta) (leave func()) {
	r.add(head, 1)
	return func() { r.add(head, -1) }
}

func (r *readers) add(head *meta, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open[head] += n
	if r.open[head] == 0 {
		delete(r.open, head)
	}
}

// behind reports whether any may be reading pages that are free as of head.
func (r *readers) behind(head *meta) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.open) > min(r.open[head], 1)
}

// Wipe implements store.Backend. bbolt writes whole pages and never changes one, so
// deleted bytes are only in free pages, or past the last page where a commit failed.
func (db *DB) Wipe(ctx context.Context) error {
	f := db.file.Load()
	var free []uint64
	err := db.atOneMoment(f, func(p *pages, head meta) (err error) {
		free, _, err = p.free(head)
		return err
	})
	for some := range slices.Chunk(free, wipePages) {
		if err == nil {
			err = db.exclusively(ctx, f, func() error { return f.wipePages(some) })
		}
		// Flushed here, the zeros do not slow another chat's commit.
		if err == nil {
			err = f.raw.Sync()
		}
	}
	if err == nil {
		err = db.exclusively(ctx, f, f.wipeTail)
	}
	if errors.Is(err, errPage) {
		err = db.rebuild(f, nil)
	}
	// A file that took this one's place holds only what was live.
	if err != nil && f == db.file.Load() {
		return err
	}
	db.writing.Lock()
	defer db.writing.Unlock()
	// Nothing tells whose words a damaged page holds, so such files go whole.
	return errors.Join(db.removeUnfinished(), os.RemoveAll(db.damagedFolder()), disk.SyncFolder(filepath.Dir(db.path)))
}

// exclusively runs fn while nothing writes, and nothing reads a free page.
func (db *DB) exclusively(ctx context.Context, f *file, fn func() error) error {
	for {
		db.writing.Lock()
		for deadline := time.Now().Add(readersPatience); db.readers.behind(f.head.Load()) && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		if f != db.file.Load() || !db.readers.behind(f.head.Load()) {
			defer db.writing.Unlock()
			if err := f.restoreHead(); err != nil {
				return err
			}
			return fn()
		}
		db.writing.Unlock()
		if !ctxio.Sleep(ctx, 10*readersPatience) {
			return ctx.Err()
		}
	}
}

// wipePages passes over those that a commit has used since they were listed.
func (f *file) wipePages(ids []uint64) error {
	tx, err := f.bolt.Begin(true)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It changes nothing.
	size := f.head.Load().pageSize
	page := make([]byte, size)
	return guarded(func() error {
		for _, id := range ids {
			if info, err := tx.Page(int(id)); err != nil {
				return err
			} else if info != nil && info.Type == "free" {
				if err := f.wipe(page, int64(id)*size); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (f *file) wipeTail() error {
	head := f.head.Load()
	page := make([]byte, head.pageSize)
	for at := int64(head.pages) * head.pageSize; ; at += head.pageSize {
		if err := f.wipe(page, at); errors.Is(err, io.EOF) {
			return f.raw.Sync()
		} else if err != nil {
			return err
		}
	}
}

// wipe writes only over a page that holds something, since a blank one may have no room on the disk.
func (f *file) wipe(page []byte, at int64) error {
	if _, err := f.raw.ReadAt(page, at); err != nil || blank(page) {
		return err
	}
	clear(page)
	_, err := f.raw.WriteAt(page, at)
	return err
}

// removeUnfinished removes the copies that a crash has left half-built.
func (db *DB) removeUnfinished() error {
	dir := filepath.Dir(db.path)
	names, err := fs.Glob(os.DirFS(dir), unfinished(db.path))
	for _, name := range names {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
	}
	return err
}
