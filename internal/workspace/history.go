package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
)

// Call is what a workspace knows of a tool's call.
type Call struct {
	Conversation string
	// Tool and Text, its arguments' words, are the same when the call is made again.
	Tool, Text string
	// RunsCode means that it may do anything to any file. Otherwise, OnlyAdds means that it replaces and removes none.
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

// History is a workspace's checkpoints: it records each call's changes, and undoes and redoes them a run at a time.
type History struct {
	*shared
	storage storage
	held    heldFiles
}

// History returns the workspace's checkpoints. Their copies are held to this view's quota.
func (w *Workspace) History() *History { return &History{w.shared, w.storage, heldFiles{w.storage}} }

// Record runs change under the write lock. What it does to the workspace belongs
// to run, even if the process dies meanwhile; with an empty run it belongs to
// none. It reports whether anything was recorded for undo, even when change fails.
// A change that could not be undone is not made, and the error is then ErrAtStake.
func (w *Workspace) Record(ctx context.Context, run string, change func() error) (changed bool, err error) {
	return w.History().record(ctx, run, w.call, change)
}

func (h *History) record(ctx context.Context, run string, call *Call, change func() error) (changed bool, err error) {
	if err := h.locks.lockWrite(ctx); err != nil {
		return false, err
	}
	defer h.locks.unlockWrite()
	switch {
	case h.pinned, run == "" && !h.dirs.hasJournal():
		return false, change()
	case run == "":
		err := h.withJournal(ctx, func(j *journal) (err error) {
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
	call = cmp.Or(call, &Call{})
	call.run = run
	h.guard.enter(call)
	changed, exposed, err := h.betweenCheckpoints(ctx, call, change)
	refused := h.guard.leave()
	if len(exposed)+len(refused) > 0 && (ctx.Err() == nil || errors.Is(context.Cause(ctx), errStopped)) {
		stake := Stake{Paths: slices.Concat(call.Approved, exposed, refused), Stopped: len(refused) > 0}
		return changed, cmp.Or(h.dirs.saveStake(call, stake), ErrAtStake)
	}
	if len(call.Approved) > 0 {
		_ = os.Remove(h.dirs.stakeFile(call))
	}
	return changed, err
}

// betweenCheckpoints makes a change between two checkpoints. If files could be lost, it returns them as exposed and makes none.
func (h *History) betweenCheckpoints(ctx context.Context, call *Call, change func() error) (changed bool, exposed []string, err error) {
	var before checkpointResult
	err = h.withJournal(ctx, func(j *journal) (err error) {
		before, err = j.checkpoint(ctx, call)
		return err
	})
	switch {
	case err == nil && len(before.exposed) == 0:
		err = change()
		h.guard.drain()
	case before.committed:
	case len(call.Approved) > 0 && len(call.Removes) > 0 && ctx.Err() == nil && h.storage.spare() == 0:
		// Deleting is what mends a full disk.
		return false, nil, change()
	default:
		return false, nil, err
	}
	// If this fails the run stays open, and the next checkpoint finds its changes.
	changed = true
	ctx = context.WithoutCancel(ctx)
	_ = h.withJournal(ctx, func(j *journal) error {
		found, err := j.checkpoint(ctx, nil)
		if err != nil {
			return err
		}
		changed = found.changed
		switch {
		case len(call.Removes) > 0 && h.storage.spare() == 0:
			// The deletion has not made room, so old versions give theirs.
			_, err = j.prune(0)
		case h.dueForPruning():
			_, err = j.prune(h.storage.historyRoom())
		}
		return err
	})
	return changed, before.exposed, err
}

// Disown says that a folder which the call has just made is the bot's doing, and nothing to undo.
// Outside the call's Record it does nothing, and if it fails the folder stays the call's.
func (w *Workspace) Disown(ctx context.Context, folder string) {
	if w.call == nil || w.guard.current() != w.call {
		return
	}
	_ = w.History().withJournal(ctx, func(j *journal) error {
		j.disowned = []string{folder}
		_, err := j.checkpoint(ctx, w.call)
		return err
	})
}
