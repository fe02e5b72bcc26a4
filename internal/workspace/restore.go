package workspace

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// restorer moves paths from one state to another. Each step can be repeated after a crash.
type restorer struct {
	*journal
	root *os.Root
	now  map[string]state
	// modes are set last, since a read-only folder would take no files.
	modes map[string]fs.FileMode
}

// move is a path on its way to a state.
type move struct {
	path string
	to   state
	err  error
}

// restore reverses the changes that still stand, and marks them so. The index must be fresh.
func (j *journal) restore(changes map[string]change, redo, resumed bool) (report Report, err error) {
	x, err := j.index()
	if err != nil {
		return report, err
	}
	r := restorer{journal: j, now: x.states(), modes: map[string]fs.FileMode{}}
	if r.root, err = j.w.openRoot(); err != nil {
		return report, err
	}
	defer r.root.Close()

	var moves []move
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		c := changes[path]
		from, to := c.After, c.Before
		if redo {
			from, to = to, from
		}
		now := r.now[path]
		halfway := resumed && (now.Kind == absent && (from.Kind != to.Kind || to.Kind == link) || now.Kind == folder && to.Kind == folder)
		switch {
		case c.Undone != redo:
		case !c.covered():
			report.Uncovered = append(report.Uncovered, label(path, c))
		case now == from || now == to || halfway:
			moves = append(moves, move{path: path, to: to})
		default:
			report.Skipped = append(report.Skipped, label(path, c))
		}
	}
	r.apply(moves)
	for _, m := range moves {
		c := changes[m.path]
		list := &report.Restored
		switch {
		case errors.Is(m.err, syscall.ENOTEMPTY), errors.Is(m.err, syscall.ENOTDIR):
			list = &report.Skipped
		case m.err != nil:
			list = &report.Failed
		case c.Mixed && !redo:
			list = &report.Skipped
		case m.to.Kind == absent:
			list = &report.Removed
		}
		*list = append(*list, label(m.path, c))
		c.Undone = (m.err == nil) != redo
		changes[m.path] = c
	}
	report.Restored, report.Removed, report.Skipped = outermost(report.Restored), outermost(report.Removed), innermost(report.Skipped)
	return report, nil
}

// apply takes moves in order of path. It clears the way from the leaves up, then builds from the top down.
func (r *restorer) apply(moves []move) {
	for i := range slices.Backward(moves) {
		m := &moves[i]
		if now := r.now[m.path]; now.Kind != absent && now != m.to && (now.Kind != m.to.Kind || now.Kind == link) {
			r.unlock(filepath.Dir(m.path))
			if m.err = r.root.Remove(m.path); m.err == nil {
				delete(r.now, m.path)
				delete(r.modes, m.path)
			}
		}
	}
	for i := range moves {
		if m := &moves[i]; m.err == nil && r.now[m.path] != m.to {
			m.err = r.create(m.path, m.to)
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(r.modes))) {
		_ = r.root.Chmod(dir, r.modes[dir])
	}
}

func (r *restorer) create(path string, to state) (err error) {
	dir := filepath.Dir(path)
	switch parent := r.now[dir]; {
	case dir == "." || parent.Kind == folder:
	case parent.Kind != absent:
		return syscall.ENOTDIR
	default:
		if err := r.create(dir, state{Kind: folder, Mode: 0o755}); err != nil {
			return err
		}
	}
	r.unlock(dir)
	switch to.Kind {
	case folder:
		if r.now[path].Kind == absent {
			err = r.root.Mkdir(path, 0o755)
		} else {
			r.unlock(path)
		}
		r.modes[path] = fs.FileMode(to.Mode)
	case link:
		var target strings.Builder
		if err = r.recall(&target, to); err == nil {
			err = r.root.Symlink(target.String(), path)
		}
	default:
		err = r.w.put(r.root, path, fs.FileMode(to.Mode), func(out io.Writer) error { return r.recall(out, to) })
	}
	if err == nil {
		r.now[path] = to
	}
	return err
}

// unlock makes a read-only folder writable until the end.
func (r *restorer) unlock(dir string) {
	if _, done := r.modes[dir]; !done && r.now[dir].Kind == folder && r.now[dir].Mode&0o200 == 0 {
		r.modes[dir] = fs.FileMode(r.now[dir].Mode)
		_ = r.root.Chmod(dir, 0o700)
	}
}

func label(path string, c change) string {
	if c.Before.isFolder() || c.Before.Kind == absent && c.After.isFolder() {
		return path + "/"
	}
	return path
}

// outermost drops the paths that lie in a folder of the list.
func outermost(paths []string) (kept []string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if len(kept) == 0 || !within(path, kept[len(kept)-1]) {
			kept = append(kept, path)
		}
	}
	return kept
}

// innermost drops the folders that hold another path of the list.
func innermost(paths []string) (kept []string) {
	slices.Sort(paths)
	for i, path := range paths {
		if i+1 == len(paths) || !within(paths[i+1], path) {
			kept = append(kept, path)
		}
	}
	return kept
}

func within(path, label string) bool {
	return strings.HasSuffix(label, "/") && strings.HasPrefix(path, label)
}
