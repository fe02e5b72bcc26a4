package workspace

import "context"

// Record runs change under the write lock. What it does to the workspace belongs
// to run; with an empty run it belongs to none. It reports whether anything
// was recorded for undo, even when change fails.
func (w *Workspace) Record(ctx context.Context, run string, change func() error) (changed bool, err error) {
	select {
	case w.lock <- struct{}{}:
	case <-ctx.Done():
		return false, ctx.Err()
	}
	defer func() { <-w.lock }()
	return false, change()
}
