package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"

	"remora/internal/chat"
)

// receivedDir holds a note for each received file that may expire.
const receivedDir = "received"

// receivedFile is a file as it arrived. Only one that still matches its note expires, so
// an edited, moved or replaced file stays, as does any other in the same folder.
type receivedFile struct {
	Path     string    `json:"path"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	Received time.Time `json:"received"`
}

func (s receivedFile) matches(root *os.Root) bool {
	info, err := root.Lstat(s.Path)
	return err == nil && info.Mode().IsRegular() && info.Size() == s.Size && info.ModTime().Equal(s.Modified)
}

// readReceived gives a note that matches nothing if the file is missing or torn.
func readReceived(name string) (s receivedFile) {
	raw, _ := os.ReadFile(name)
	if json.Unmarshal(raw, &s) != nil {
		return receivedFile{}
	}
	return s
}

// Receive is Adopt for a file that a person sent. It does not wait for a running call, and belongs to no run.
func (w *Workspace) Receive(ctx context.Context, source, path string) (string, error) {
	saved, isNew, err := w.adopt(ctx, source, path, w.History().placeArrival)
	if err != nil || w.limits.AttachmentLife == 0 {
		return saved, err
	}
	return saved, w.withNames(ctx, func(root *os.Root) error { return w.dirs.noteReceived(root, saved, isNew) })
}

// noteReceived starts the time after which a received file expires.
func (d *folders) noteReceived(root *os.Root, path string, isNew bool) error {
	dir, err := d.makePrivate(receivedDir)
	if err != nil {
		return err
	}
	name := filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(path))))
	info, err := root.Lstat(path)
	// A file with the same bytes that was already there may be a tool's.
	if err != nil || !isNew && !readReceived(name).matches(root) {
		return Explain(err, path)
	}
	raw, err := json.Marshal(receivedFile{path, info.Size(), info.ModTime(), time.Now()})
	return Explain(errors.Join(err, os.WriteFile(name, raw, 0o600)), "")
}

// expireReceived removes the received files whose time has come, and reports whether others wait for theirs.
func (c Cleaner) expireReceived(ctx context.Context) (waiting bool, err error) {
	dir := filepath.Join(c.dirs.private, receivedDir)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || c.limits.AttachmentLife == 0 {
		return false, nil
	}
	expire := func(root *os.Root) error {
		entries, err := os.ReadDir(dir)
		for _, e := range entries {
			name := filepath.Join(dir, e.Name())
			switch s := readReceived(name); {
			case time.Since(s.Received) < c.limits.AttachmentLife:
				waiting = true
			case s.matches(root):
				err = errors.Join(err, root.Remove(s.Path), os.Remove(name))
			default:
				err = errors.Join(err, os.Remove(name))
			}
		}
		return err
	}
	_, err = c.history.record(ctx, "", nil, func() error { return c.withNames(ctx, expire) })
	return waiting, err
}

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
	if !h.dirs.hasJournal() {
		return place(root, source, name)
	}
	note := h.dirs.checkpoints(arrivalsDir, chat.NewToken())
	err = h.announce(source, target, note)
	if err == nil {
		err = place(root, source, name)
	}
	if err != nil {
		_ = os.Remove(note)
	}
	return err
}

// announce writes a note that source is about to become path. If something is running, it is held as an uncopied file is.
func (h *History) announce(source, path, note string) error {
	var st unix.Stat_t
	if err := errors.Join(unix.Lstat(source, &st), os.MkdirAll(h.dirs.checkpoints(arrivalsDir), 0o700)); err != nil {
		return err
	}
	s := state{Kind: uncopied, Mode: uint16(st.Mode & 0o777), Size: st.Size, Sum: identify(&st)}
	inCluster := h.locks.file != ""
	if (inCluster || h.guard.busy()) && (h.held.addAt(unix.AT_FDCWD, source, s.Sum) != nil || h.held.lease(s.Sum, path) != nil || inCluster) {
		// No lease can be had, or it would end while another process's command runs on.
		if in, err := os.Open(source); err == nil {
			_ = errors.Join(os.MkdirAll(h.dirs.checkpoints(heldDir), 0o700), h.held.addCopy(in, s.Sum), in.Close())
		}
	}
	return writeNote(note, arrival{path, s})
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
