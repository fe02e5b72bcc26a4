package workspace

import (
	"context"
	"time"

	"go.etcd.io/bbolt"

	"remora/internal/filelock"
)

// Record runs change under the write lock. What it does to the workspace belongs
// to run, even if the process dies meanwhile; with an empty run it belongs to
// none. It reports whether anything was recorded for undo, even when change fails.
func (w *Workspace) Record(ctx context.Context, run string, change func() error) (changed bool, err error) {
	if err := w.acquire(ctx); err != nil {
		return false, err
	}
	defer w.release()
	if w.pinned || run == "" && !w.hasJournal() {
		return false, change()
	}
	err = w.withJournal(ctx, func(j *journal) error {
		if run == "" && j.meta(openKey) == "" {
			return nil
		}
		_, err := j.checkpoint(ctx, run)
		return err
	})
	if err != nil {
		return false, err
	}
	if err = change(); run == "" {
		return false, err
	}
	// If this fails the run stays open, and the next checkpoint finds its changes.
	changed = true
	_ = w.withJournal(ctx, func(j *journal) error {
		found, err := j.checkpoint(context.WithoutCancel(ctx), "")
		if err != nil {
			return err
		}
		if changed = found; w.dueForPruning() {
			_, err = j.prune()
		}
		return err
	})
	return changed, err
}

func (w *Workspace) acquire(ctx context.Context) (err error) {
	select {
	case w.lock <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if w.lockFile != "" {
		if w.unlock, err = filelock.Take(ctx, w.lockFile); err != nil {
			<-w.lock
		}
	}
	return Explain(err, "")
}

func (w *Workspace) release() {
	if w.unlock != nil {
		w.unlock()
	}
	<-w.lock
}

// checkpoint scans, gives what has changed to the open run if there is one, and
// opens next, all in one commit. It reports whether the open run got anything to undo.
func (j *journal) checkpoint(ctx context.Context, next string) (changed bool, err error) {
	open := j.meta(openKey)
	r, err := j.scan(ctx)
	if err != nil {
		return false, err
	}
	delete(r.changes, ownFolder)
	for _, c := range r.changes {
		// It gets no copy, but takes room that old versions may have to give up.
		if c.After.Kind == uncoveredFile {
			j.w.unswept += c.After.Size
		}
	}
	err = j.update(func(tx *bbolt.Tx) error {
		if open != "" && len(r.changes) > 0 {
			if err := appendChanges(tx, open, r.changes); err != nil {
				return err
			}
			for _, c := range r.changes {
				changed = changed || c.covered()
			}
		}
		if err := saveIndex(tx, r); err != nil {
			return err
		}
		return tx.Bucket(metaBucket).Put(openKey, []byte(next))
	})
	return changed, err
}

func (c change) covered() bool { return c.Before.covered() && c.After.covered() }

func appendChanges(tx *bbolt.Tx, run string, changes map[string]change) error {
	log, err := decode[runLog](tx.Bucket(runsBucket).Get([]byte(run)))
	if err != nil {
		return err
	}
	if log.Changes == nil {
		log.Changes = map[string]change{}
	}
	for path, c := range changes {
		if earlier, ok := log.Changes[path]; ok && !earlier.Undone {
			if c.Mixed = true; earlier.After == c.Before {
				c.Before, c.Mixed = earlier.Before, earlier.Mixed
			}
		}
		if log.Changes[path] = c; c.Before == c.After && !c.Mixed {
			delete(log.Changes, path)
		}
	}
	if len(log.Changes) == 0 {
		return tx.Bucket(runsBucket).Delete([]byte(run))
	}
	if log.Order, err = tx.Bucket(runsBucket).NextSequence(); err != nil {
		return err
	}
	log.At, log.Undone = time.Now(), 0
	return save(tx, runsBucket, run, log)
}
