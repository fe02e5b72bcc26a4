package workspace

import (
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"remora/internal/disk"
)

// restorer moves paths from one state to another. Each step can be repeated after a crash.
type restorer struct {
	*journal
	root *os.Root
	now  map[string]state
	// modes are set last, since a read-only folder would take no files.
	modes map[string]fs.FileMode
	// found says where each uncopied file and folder of packages is, and needs counts the paths that have or will have some content.
	found map[digest]string
	needs map[digest]int
	// packages are the folders of packages, and later the runs that came after the one being reversed.
	packages []string
	later    []runLog
}

// restore reverses the changes that still stand, and marks them so. The index must be fresh.
func (j *journal) restore(changes map[string]change, redo, resumed bool, later []runLog) (report Report, err error) {
	x, err := j.index()
	if err != nil {
		return report, err
	}
	r := restorer{journal: j, later: later, now: map[string]state{}, modes: map[string]fs.FileMode{}, found: map[digest]string{}, needs: map[digest]int{}}
	if r.root, err = j.h.dirs.openRoot(); err != nil {
		return report, err
	}
	defer r.root.Close()
	for path, e := range x.all {
		r.now[path] = e.state
		r.needs[e.Sum]++
		if e.Kind == uncopied || e.Kind == packages && changes[path] != (change{}) {
			r.found[e.Sum] = path
		}
		if e.Kind == packages {
			r.packages = append(r.packages, path)
		}
	}
	j.reversed = map[string]bool{}
	moves := r.plan(changes, redo, resumed)
	r.apply(moves)
	for _, m := range moves {
		if c := changes[m.path]; m.err == nil {
			c.Undone = !redo
			changes[m.path] = c
		}
		j.reversed[m.path] = true
	}
	return reportOf(moves, changes, redo), nil
}

// apply takes moves in order of path. It clears the way from the leaves up, then builds from the top down.
func (r *restorer) apply(moves []move) {
	for i := range moves {
		r.holdFor(&moves[i])
	}
	for i := range slices.Backward(moves) {
		m := &moves[i]
		now := r.now[m.path]
		// A file is replaced at one stroke, and a folder only changes its mode.
		if m.err != nil || now.Kind == absent || now == m.to || now.isFile() && m.to.isFile() || now.Kind == folder && m.to.Kind == folder {
			continue
		}
		r.makeWritable(filepath.Dir(m.path))
		if m.err = r.remove(m.path, now); m.err == nil {
			delete(r.now, m.path)
			delete(r.modes, m.path)
		}
	}
	for i := range moves {
		if m := &moves[i]; m.err == nil && r.now[m.path] != m.to {
			m.err = r.create(m.path, m.to)
		}
	}
	r.putBackLastCopies(moves)
	setModes(r.root, r.modes)
}

// putBackLastCopies takes back the moves that removed what another then failed to restore.
func (r *restorer) putBackLastCopies(moves []move) {
	judged := slices.Clone(moves)
	keepLastCopies(judged)
	for i, m := range judged {
		if moves[i].err == nil && m.err != nil && r.create(m.path, m.found) == nil {
			moves[i].err = m.err
		}
	}
}

// holdFor holds the uncopied files that a move needs or takes away.
func (r *restorer) holdFor(m *move) {
	now := r.now[m.path]
	if now == m.to || m.err != nil {
		return
	}
	if m.to.Kind == uncopied {
		m.err = r.h.held.add(r.root, r.found[m.to.Sum], m.to.Sum)
	}
	if now.Kind != uncopied {
		return
	}
	m.gone = m.gone && r.needs[now.Sum] == 1
	if m.gone {
		r.h.held.release(now.Sum)
	} else if r.h.held.add(r.root, m.path, now.Sum) != nil {
		in, err := openToKeep(r.root, m.path)
		if err == nil {
			err = errors.Join(r.h.held.addCopy(in, now.Sum), in.Close())
		}
		m.gone = err != nil
		if m.gone && m.to.Kind != absent {
			m.err = err
		}
	}
}

func (r *restorer) remove(path string, now state) error {
	if now.Kind != packages {
		return r.root.Remove(path)
	}
	if r.needs[now.Sum] == 1 {
		return disk.RemoveAllIn(r.root, path)
	}
	// It was moved here, and waits aside to be moved back.
	if _, err := r.h.dirs.makePrivate(scratchDir); err != nil {
		return err
	}
	return inParent(r.root, path, func(dir int, name string) error { return unix.Renameat(dir, name, unix.AT_FDCWD, r.aside(now)) })
}

// aside is where content waits, in the scratch folder, on its way back.
func (r *restorer) aside(s state) string {
	return filepath.Join(r.h.dirs.scratch(), hex.EncodeToString(s.Sum[:]))
}

func (r *restorer) create(path string, to state) (err error) {
	dir := filepath.Dir(path)
	switch parent := r.now[dir]; {
	case dir == "." || parent.Kind == folder || parent.Kind == packages:
	case parent.Kind != absent:
		return syscall.ENOTDIR
	default:
		if err := r.create(dir, state{Kind: folder, Mode: 0o755}); err != nil {
			return err
		}
	}
	r.makeWritable(dir)
	switch to.Kind {
	case folder:
		if r.now[path].Kind == absent {
			err = r.root.Mkdir(path, 0o755)
		} else {
			r.makeWritable(path)
		}
		r.modes[path] = fs.FileMode(to.Mode)
	case link:
		var target strings.Builder
		if err = r.readBlob(&target, to); err == nil {
			err = r.root.Symlink(target.String(), path)
		}
	case packages:
		err = place(r.root, r.aside(to), path)
	case special:
		err = r.makeSpecial(path, to)
	case uncopied:
		err = r.linkBack(path, to)
	default:
		err = r.copyBack(path, to)
	}
	if err == nil {
		r.now[path] = to
		r.reversed[path] = true
	}
	return err
}

// makeSpecial goes by way of the scratch folder, since not every system can make a pipe in an open one.
func (r *restorer) makeSpecial(path string, to state) error {
	scratch, err := r.h.dirs.makeScratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	temp := filepath.Join(scratch, "special")
	if err := errors.Join(unix.Mknod(temp, uint32(to.Mode), 0), os.Chmod(temp, fs.FileMode(to.Mode).Perm())); err != nil {
		return err
	}
	return inParent(r.root, path, func(dir int, name string) error { return unix.Renameat(unix.AT_FDCWD, temp, dir, name) })
}

func (r *restorer) linkBack(path string, to state) error {
	if _, err := r.h.dirs.makePrivate(scratchDir); err != nil {
		return err
	}
	temp := r.aside(to)
	_ = os.Remove(temp)
	defer os.Remove(temp)
	if err := os.Link(r.h.held.path(to.Sum), temp); err != nil {
		return err
	}
	return r.moveIn(temp, path, to)
}

// copyBack gives up the copy itself if there is no room for another, and no other path counts on it.
func (r *restorer) copyBack(path string, to state) error {
	object := r.object(to.Sum)
	info, err := os.Stat(object)
	if err != nil || to.Size <= max(r.h.storage.spare(), smallBlob) {
		return r.h.dirs.replace(r.root, path, fs.FileMode(to.Mode), func(out io.Writer) error { return r.readBlob(out, to) })
	}
	if r.needs[to.Sum] > 1 || info.Size() != to.Size {
		return errNoRoom
	}
	if err := r.readBlob(io.Discard, to); err != nil {
		return err
	}
	return r.moveIn(object, path, to)
}

func (r *restorer) moveIn(source, path string, to state) error {
	if err := place(r.root, source, path); err != nil {
		return err
	}
	return r.root.Chmod(path, fs.FileMode(to.Mode))
}

// makeWritable makes a folder, and those above it, writable until all moves are made.
func (r *restorer) makeWritable(dir string) {
	if dir == "." {
		return
	}
	r.makeWritable(filepath.Dir(dir))
	if _, done := r.modes[dir]; !done && r.now[dir].Kind == folder && r.now[dir].Mode&0o700 != 0o700 {
		r.modes[dir] = fs.FileMode(r.now[dir].Mode)
		_ = r.root.Chmod(dir, 0o700)
	}
}
