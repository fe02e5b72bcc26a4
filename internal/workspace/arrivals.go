package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"

	"remora/internal/chat"
)

// arrivalsDir holds a note for each file received since the last scan. A file arrives
// without the write lock, and its note keeps it from being taken for a running call's change.
const arrivalsDir = "arrivals"

type arrival struct {
	Path  string
	State state
}

// placeArrival is place for a file that a person sent.
func (h *History) placeArrival(root *os.Root, source, name string) error {
	target, err := h.dirs.followLinks(name)
	if err != nil {
		return err
	}
	withdraw, err := h.announce(source, target)
	if err == nil {
		err = place(root, source, name)
	}
	if err != nil && withdraw != nil {
		withdraw()
	}
	return err
}

// announce notes that source is about to become path. If something is running, it is held as an uncopied file is.
func (h *History) announce(source, path string) (withdraw func(), err error) {
	if !h.dirs.hasJournal() {
		return func() {}, nil
	}
	var st unix.Stat_t
	if err := errors.Join(unix.Lstat(source, &st), os.MkdirAll(h.dirs.checkpoints(arrivalsDir), 0o700)); err != nil {
		return nil, err
	}
	s := state{Kind: uncopied, Mode: uint16(st.Mode & 0o777), Size: st.Size, Sum: identify(&st)}
	shared := h.locks.file != ""
	if (shared || h.guard.busy()) && (h.held.addAt(unix.AT_FDCWD, source, s.Sum) != nil || h.held.lease(s.Sum, path) != nil || shared) {
		// No lease can be had, or it would end while another process's command runs on.
		if in, err := os.Open(source); err == nil {
			_ = errors.Join(os.MkdirAll(h.dirs.checkpoints(heldDir), 0o700), h.held.addCopy(in, s.Sum), in.Close())
		}
	}
	name := h.dirs.checkpoints(arrivalsDir, chat.NewToken())
	return func() { _ = os.Remove(name) }, writeNote(name, arrival{path, s})
}

// admitArrivals puts the received files in the index as they came, so that only what has happened to them since is owner's doing.
func (j *journal) admitArrivals(root *os.Root, owner *owner) error {
	dir := j.h.dirs.checkpoints(arrivalsDir)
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
	r := &scanResult{fresh: map[string][]entry{}, changes: map[string]change{}}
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
			entries[at] = entry{name: name, state: s}
			if found {
				r.changes[path] = change{Before: was}
			}
		}
		entries[at].stamp = stamp{}
		r.fresh[dir] = entries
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
