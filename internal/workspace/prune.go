package workspace

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.etcd.io/bbolt"
)

const (
	// runsKept bounds a chat's checkpoints, beside its Limits.
	runsKept = 100
	// sweepAfter is how many bytes may be saved before the limits are applied again.
	sweepAfter = 64 << 20
	// leftoverAge is longer than any work in a scratch folder takes.
	leftoverAge = 24 * time.Hour
	// latestFor is longer than a request waits at a card.
	latestFor = 25 * time.Hour
)

// Tidy drops old checkpoints and attachments, and the scratch folders that a
// crash left behind. It reports whether anything is left that will expire.
func (w *Workspace) Tidy(ctx context.Context) (waiting bool, err error) {
	waiting, err = w.expireReceived(ctx)
	if err := errors.Join(err, w.Sweep(scratchDir, nil), w.Sweep(stakesDir, nil)); err != nil || !w.hasJournal() {
		return waiting, err
	}
	if err := w.acquire(ctx); err != nil {
		return waiting, err
	}
	defer w.release()
	err = w.withJournal(ctx, func(j *journal) error {
		// Until a scan misses them, files that went outside any request keep their copies.
		if _, err := j.checkpoint(ctx, nil); err != nil {
			return err
		}
		kept, err := j.prune(w.historyRoom())
		waiting = waiting || kept > 0
		return err
	})
	return waiting, err
}

// dueForPruning reports whether enough has been saved to matter, to the disk or to a small quota.
func (w *Workspace) dueForPruning() bool {
	return w.unswept > sweepAfter || w.quota() > 0 && w.unswept > w.quota()/32
}

// Sweep removes from a Private folder what is over a day old, except the full paths in use.
func (w *Workspace) Sweep(name string, inUse map[string]bool) error {
	dir := filepath.Join(w.private, name)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if info, gone := e.Info(); gone == nil && time.Since(info.ModTime()) > leftoverAge && !inUse[path] {
			err = errors.Join(err, removeTree(path))
		}
	}
	return err
}

// Erase removes all of the chat's files, checkpoints and private folders. The workspace can be used again.
func (w *Workspace) Erase(ctx context.Context) error {
	if err := w.acquire(ctx); err != nil {
		return err
	}
	defer w.release()
	w.journalMu.Lock()
	defer w.journalMu.Unlock()
	unlock, err := w.lockNames(ctx)
	if err != nil {
		return Explain(err, "")
	}
	defer unlock()
	// Checkpoints go first, so that a kill in between leaves no hidden copy of files that seem gone.
	return Explain(errors.Join(removeTree(w.private), removeTree(w.dir)), "")
}

func removeTree(path string) error {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer parent.Close()
	return removeAll(parent, filepath.Base(path))
}

// removeAll is root.RemoveAll that read-only folders do not stop.
func removeAll(root *os.Root, path string) error {
	err := root.RemoveAll(path)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if info, statErr := root.Lstat(path); statErr != nil || !info.IsDir() {
		return err
	}
	_ = fs.WalkDir(root.FS(), path, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = root.Chmod(path, 0o700)
		}
		return nil
	})
	return root.RemoveAll(path)
}

// prune drops the runs past the limits, then every blob that nothing refers to. It returns how many runs are left.
func (j *journal) prune(historySize int64) (kept int, err error) {
	x, err1 := j.index()
	logs, err2 := loadAll[runLog](j, runsBucket)
	receipts, err3 := loadAll[receipt](j, requestsBucket)
	if err := errors.Join(err1, err2, err3); err != nil {
		return 0, err
	}
	live, runLife := x.sums(), j.w.limits.CheckpointLife
	maps.DeleteFunc(logs, func(_ string, log runLog) bool { return min(time.Since(log.At), time.Since(log.Touched)) >= runLife })
	runs := slices.SortedFunc(maps.Keys(logs), func(a, b string) int {
		return cmp.Or(logs[b].At.Compare(logs[a].At), cmp.Compare(logs[b].Order, logs[a].Order))
	})
	stays, size := j.latest(runs, logs), int64(0)
	for i, run := range runs {
		needs := logs[run].blobs()
		maps.DeleteFunc(needs, func(sum digest, _ int64) bool { return live[sum] })
		for _, bytes := range needs {
			size += bytes
		}
		stays[run] = stays[run] || size <= historySize && i < runsKept
		if !stays[run] {
			continue
		}
		kept++
		for sum := range needs {
			live[sum] = true
		}
	}
	err = j.update(func(tx *bbolt.Tx) error {
		return errors.Join(
			deleteKeys(tx.Bucket(runsBucket), func(run []byte) bool { return !stays[string(run)] }),
			deleteKeys(tx.Bucket(requestsBucket), func(id []byte) bool { return time.Since(receipts[string(id)].At) > runLife }),
			deleteKeys(tx.Bucket(blobsBucket), func(sum []byte) bool { return !live[digest(sum)] }),
		)
	})
	if err != nil {
		return kept, err
	}
	j.w.unswept = 0
	objects, _ := os.ReadDir(filepath.Join(j.dir, objectsDir))
	for _, object := range objects {
		if sum, _ := hex.DecodeString(object.Name()); len(sum) == len(digest{}) && !live[digest(sum)] {
			err = errors.Join(err, os.Remove(j.object(digest(sum))))
		}
	}
	return kept, err
}

// latest returns the runs that stay whatever their size: the last to change a file, each
// conversation's last if it may still be going on, and those whose programs are. Runs come latest first.
func (j *journal) latest(runs []string, logs map[string]runLog) map[string]bool {
	stays, seen := map[string]bool{}, map[string]bool{}
	for _, run := range runs {
		log := logs[run]
		if len(log.Changes) > 0 && !seen[log.Conversation] && (len(seen) == 0 || time.Since(log.At) < latestFor) {
			stays[run], seen[log.Conversation] = true, true
		}
	}
	for _, c := range j.w.claims() {
		if _, recorded := logs[c.Run]; recorded && !c.Resident {
			stays[c.Run] = true
		}
	}
	return stays
}

// blobs returns the size of each blob that undoing or redoing the run needs.
func (log runLog) blobs() map[digest]int64 {
	sizes := map[digest]int64{}
	for _, c := range log.Changes {
		for _, s := range []state{c.Before, c.After} {
			if s.hasBlob() {
				sizes[s.Sum] = s.Size
			}
		}
	}
	return sizes
}

func deleteKeys(bucket *bbolt.Bucket, stale func(key []byte) bool) error {
	var keys []string
	err := bucket.ForEach(func(key, _ []byte) error {
		if stale(key) {
			keys = append(keys, string(key))
		}
		return nil
	})
	for _, key := range keys {
		err = errors.Join(err, bucket.Delete([]byte(key)))
	}
	return err
}
