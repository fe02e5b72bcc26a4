package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"remora/internal/disk"
)

// leftoverAge is longer than any work in a scratch folder takes.
const leftoverAge = 24 * time.Hour

// Cleaner removes what has expired in a workspace, or all of it.
type Cleaner struct {
	*shared
	history *History
}

// NewCleaner returns a workspace's Cleaner, which its rules do not bind.
func NewCleaner(w *Workspace) Cleaner { return Cleaner{w.shared, w.History()} }

// Tidy drops old checkpoints and attachments, and the scratch folders that a
// crash left behind. It reports whether anything is left that will expire.
func (c Cleaner) Tidy(ctx context.Context) (waiting bool, err error) {
	waiting, err = c.expireReceived(ctx)
	if err := errors.Join(err, c.Sweep(scratchDir, nil), c.Sweep(stakesDir, nil)); err != nil || !c.dirs.hasJournal() {
		return waiting, err
	}
	if err := c.locks.lockWrite(ctx); err != nil {
		return waiting, err
	}
	defer c.locks.unlockWrite()
	err = c.history.withJournal(ctx, func(j *journal) error {
		// Until a scan misses them, files that went outside any request keep their copies.
		if _, err := j.checkpoint(ctx, nil); err != nil {
			return err
		}
		kept, err := j.prune(c.history.storage.historyRoom())
		waiting = waiting || kept > 0
		return err
	})
	return waiting, err
}

// Sweep removes from a Private folder what is over a day old, except the full paths in use.
func (c Cleaner) Sweep(name string, inUse map[string]bool) error {
	dir := filepath.Join(c.dirs.private, name)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if info, gone := e.Info(); gone == nil && time.Since(info.ModTime()) > leftoverAge && !inUse[path] {
			err = errors.Join(err, disk.RemoveAll(path))
		}
	}
	return err
}

// Erase removes all of the chat's files, checkpoints and private folders. The workspace can be used again.
func (c Cleaner) Erase(ctx context.Context) error {
	if err := c.locks.lockWrite(ctx); err != nil {
		return err
	}
	defer c.locks.unlockWrite()
	c.locks.journal.Lock()
	defer c.locks.journal.Unlock()
	unlock, err := c.locks.lockNames(ctx)
	if err != nil {
		return Explain(err, "")
	}
	defer unlock()
	// Checkpoints go first, so that a kill in between leaves no hidden copy of files that seem gone.
	return Explain(errors.Join(disk.RemoveAll(c.dirs.private), disk.RemoveAll(c.dirs.files)), "")
}
