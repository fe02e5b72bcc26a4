package workspace

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"

	"remora/internal/chat"
	"remora/internal/filelock"
)

// arrivalsDir holds a note for each file received since the last scan. A file arrives
// without the write lock, and its note keeps it from being taken for a running call's change.
const arrivalsDir = "arrivals"

type arrival struct {
	Path  string
	State state
}

// lockNames is held to give a file a free name, and to list the workspace. It is never held while a command runs.
func (w *Workspace) lockNames(ctx context.Context) (unlock func(), err error) {
	w.namesMu.Lock()
	if w.lockFile == "" {
		return w.namesMu.Unlock, nil
	}
	free, err := filelock.Take(ctx, w.lockFile+".names")
	if err != nil {
		w.namesMu.Unlock()
		return nil, err
	}
	return func() {
		free()
		w.namesMu.Unlock()
	}, nil
}

// announce notes that source is about to become path. If something is running, it is held as an uncopied file is.
func (w *Workspace) announce(source, path string) (withdraw func(), err error) {
	if !w.hasJournal() {
		return func() {}, nil
	}
	var st unix.Stat_t
	if err := errors.Join(unix.Lstat(source, &st), os.MkdirAll(w.checkpoints(arrivalsDir), 0o700)); err != nil {
		return nil, err
	}
	s := state{Kind: uncopied, Mode: uint16(st.Mode & 0o777), Size: st.Size, Sum: identify(&st)}
	if shared := w.lockFile != ""; (shared || w.guard.busy()) && (w.holdAt(unix.AT_FDCWD, source, s.Sum) != nil || w.lease(s.Sum, path) != nil || shared) {
		// No lease can be had, or it would end while another process's command runs on.
		if in, err := os.Open(source); err == nil {
			_ = errors.Join(os.MkdirAll(w.checkpoints(heldDir), 0o700), w.holdCopy(in, s.Sum), in.Close())
		}
	}
	name := w.checkpoints(arrivalsDir, chat.NewToken())
	note, err := os.Create(name)
	if err != nil {
		return nil, err
	}
	withdraw = func() { _ = os.Remove(name) }
	return withdraw, errors.Join(gob.NewEncoder(note).Encode(arrival{path, s}), note.Close())
}

// admitArrivals puts the received files in the index as they came, so that only what has happened to them since is owner's doing.
func (j *journal) admitArrivals(root *os.Root, owner *owner) error {
	dir := j.w.checkpoints(arrivalsDir)
	notes, _ := os.ReadDir(dir)
	if len(notes) == 0 {
		return nil
	}
	if owner == nil {
		return os.RemoveAll(dir)
	}
	x, err := j.index()
	if err != nil {
		return err
	}
	r := &revision{fresh: map[string][]entry{}, changes: map[string]change{}}
	enter := func(path string, s state) {
		dir, name := filepath.Dir(path), filepath.Base(path)
		entries, listed := r.fresh[dir]
		if !listed {
			entries = x.list(dir, nil)
		}
		at, found := position(entries, name)
		if !found {
			entries = slices.Insert(entries, at, entry{name: name})
		}
		if was := entries[at].state; was != s && (was.Kind != folder || s.Kind != folder) {
			// The name was free, so what had it was removed.
			entries[at] = (entry{name: name, state: s})
			if found {
				r.changes[path] = change{Before: was}
			}
		}
		entries[at].stamp, r.fresh[dir] = stamp{}, entries
	}
	for _, note := range notes {
		raw, _ := os.ReadFile(filepath.Join(dir, note.Name()))
		a, err := decode[arrival](raw)
		if err != nil || a.Path == "" {
			continue
		}
		enter(a.Path, a.State)
		for parent := filepath.Dir(a.Path); parent != "."; parent = filepath.Dir(parent) {
			s := state{Kind: folder, Mode: 0o755}
			if info, err := root.Lstat(parent); err == nil {
				s.Mode = uint16(info.Mode().Perm())
			}
			enter(parent, s)
		}
	}
	err = j.update(func(tx *bbolt.Tx) error {
		if len(r.changes) == 0 {
			return saveIndex(tx, r)
		}
		return errors.Join(saveIndex(tx, r), appendChanges(tx, *owner, r.changes))
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}
