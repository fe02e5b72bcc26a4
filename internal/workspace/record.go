package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"remora/internal/filelock"
)

// Call is what a workspace knows of a tool's call.
type Call struct {
	Conversation string
	// Tool and Text, its arguments' words, are the same when the call is made again.
	Tool, Text string
	// RunsCode means that it may do anything to any file, and without it OnlyAdds that it replaces and removes none.
	RunsCode, OnlyAdds bool
	// Removes and Rewrites are the paths that it plainly removes, and the files that it writes in place. It may change others too.
	Removes, Rewrites []string
	// Replaces are those that it makes, replaces or moves whole.
	Replaces []string
	// Approved are the paths that it may change with no copy kept.
	Approved []string
	// Stop ends the call.
	Stop func(reason error)

	run string
}

// For returns the same workspace for one call to change.
func (w *Workspace) For(call *Call) *Workspace {
	view := *w
	view.call = call
	return &view
}

// Record runs change under the write lock. What it does to the workspace belongs
// to run, even if the process dies meanwhile; with an empty run it belongs to
// none. It reports whether anything was recorded for undo, even when change fails.
// A change that could not be undone is not made, and the error is then ErrAtStake.
func (w *Workspace) Record(ctx context.Context, run string, change func() error) (changed bool, err error) {
	if err := w.acquire(ctx); err != nil {
		return false, err
	}
	defer w.release()
	switch {
	case w.pinned, run == "" && !w.hasJournal():
		return false, change()
	case run == "":
		err := w.withJournal(ctx, func(j *journal) (err error) {
			if j.meta(openKey) != "" {
				_, err = j.checkpoint(ctx, nil)
			}
			return err
		})
		if err != nil {
			return false, err
		}
		return false, change()
	}
	call := cmp.Or(w.call, &Call{})
	call.run = run
	w.guard.enter(call)
	changed, exposed, err := w.record(ctx, call, change)
	refused := w.guard.leave()
	if len(exposed)+len(refused) > 0 && (ctx.Err() == nil || errors.Is(context.Cause(ctx), errStopped)) {
		stake := Stake{Paths: slices.Concat(call.Approved, exposed, refused), Stopped: len(refused) > 0}
		return changed, cmp.Or(w.noteStake(call, stake), ErrAtStake)
	}
	if len(call.Approved) > 0 {
		_ = os.Remove(w.stakeFile(call))
	}
	return changed, err
}

// record makes a change between two checkpoints, unless it would expose files.
func (w *Workspace) record(ctx context.Context, call *Call, change func() error) (changed bool, exposed []string, err error) {
	var opened bool
	err = w.withJournal(ctx, func(j *journal) error {
		found, err := j.checkpoint(ctx, call)
		opened, exposed = found.committed, found.exposed
		return err
	})
	switch {
	case err == nil && len(exposed) == 0:
		err = change()
		w.guard.drain()
	case opened:
	case len(call.Approved) > 0 && len(call.Removes) > 0 && ctx.Err() == nil && w.Spare() == 0:
		// Deleting is what mends a full disk.
		return false, nil, change()
	default:
		return false, nil, err
	}
	// If this fails the run stays open, and the next checkpoint finds its changes.
	changed, ctx = true, context.WithoutCancel(ctx)
	_ = w.withJournal(ctx, func(j *journal) error {
		found, err := j.checkpoint(ctx, nil)
		if err != nil {
			return err
		}
		changed = found.changed
		switch {
		case len(call.Removes) > 0 && w.Spare() == 0:
			// The deletion has not made room, so old versions give theirs.
			_, err = j.prune(0)
		case w.dueForPruning():
			_, err = j.prune(w.historyRoom())
		}
		return err
	})
	return changed, exposed, err
}

// Disown says that a folder which the call has just made is the bot's doing, and nothing to undo.
// Outside the call's Record it does nothing, and if it fails the folder stays the call's.
func (w *Workspace) Disown(ctx context.Context, folder string) {
	if w.call == nil || w.guard.current() != w.call {
		return
	}
	_ = w.withJournal(ctx, func(j *journal) error {
		j.disowned = []string{folder}
		_, err := j.checkpoint(ctx, w.call)
		return err
	})
}

func (w *Workspace) acquire(ctx context.Context) (err error) {
	select {
	case w.lock <- struct{}{}:
		return w.extendLock(ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (w *Workspace) tryAcquire() bool {
	select {
	case w.lock <- struct{}{}:
		return w.extendLock(impatient()) == nil
	default:
		return false
	}
}

func (w *Workspace) extendLock(ctx context.Context) (err error) {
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
