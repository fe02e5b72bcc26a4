package workspace

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"

	"remora/locales"
)

// Caveat is the sentence that says what undo does not cover.
func Caveat() locales.Text { return locales.New("workspace.caveat") }

// isPackageFolder reports whether a folder is one that a package manager fills, and can fill again.
// The rest of a Python environment is kept, since a project may share its folders.
func isPackageFolder(parent int, name string, depth int) bool {
	there := func(path string) bool {
		var st unix.Stat_t
		return unix.Fstatat(parent, path, &st, unix.AT_SYMLINK_NOFOLLOW) == nil
	}
	return name == "node_modules" || name == "site-packages" && depth >= 2 && there("../../pyvenv.cfg") && there("../../bin/python")
}

func packagesAt(st *unix.Stat_t) state {
	return state{Kind: packages, Sum: identify(&unix.Stat_t{Ino: st.Ino})}
}

// installedScript reports whether a change made a Python package's program, in an
// environment that stays. Taking back only that would leave the package broken.
func installedScript(root *os.Root, path string, changes map[string]change) bool {
	bin := filepath.Dir(path)
	if filepath.Base(bin) != "bin" || changes[path].Before.Kind != absent {
		return false
	}
	venv, err := fs.Sub(root.FS(), filepath.Dir(bin))
	if err != nil {
		return false
	}
	records, _ := fs.Glob(venv, "lib/python*/site-packages/*.dist-info/RECORD")
	for _, record := range records {
		if _, goes := changes[filepath.Join(filepath.Dir(bin), record, "../..")]; goes {
			return false
		}
		if listed, _ := fs.ReadFile(venv, record); bytes.Contains(listed, []byte("../../../bin/"+filepath.Base(path)+",")) {
			return true
		}
	}
	return false
}

// inPackages reports whether a path is, or lies in, a folder that scans pass over.
func (d *folders) inPackages(path string) bool {
	for ; path != "."; path = filepath.Dir(path) {
		if name := filepath.Base(path); name == "node_modules" || name == "site-packages" {
			dir, err := openFolder(unix.AT_FDCWD, filepath.Join(d.files, filepath.Dir(path)))
			if err != nil {
				return false
			}
			is := isPackageFolder(dir, name, depthOf(path))
			_ = unix.Close(dir)
			if is {
				return true
			}
		}
	}
	return false
}

// insideKey holds what one checkpoint tells the next about the inside of folders of packages, which no scan
// enters. What a call names there is kept like any file. Other changes there can be reported, but not undone.
var insideKey = []byte("inside")

// caches are written by merely using a package.
var caches = []string{"__pycache__", ".cache", ".tmp", ".vite", ".vite-temp"}

type insideNote struct {
	// Since is the disk's time at the checkpoint. Watch means that the open call may change what it does not name.
	Since int64
	Watch bool
	// Named are the paths that the open call names, and States what stood at and under them.
	Named  []string
	States map[string]state
}

// scanPackages adds to a scan what has changed among packages, and keeps what the next call names there.
func (j *journal) scanPackages(root *os.Root, r *scanResult, next *Call, open, background bool) (note insideNote, exposed []string) {
	if len(r.packages) == 0 {
		return note, nil
	}
	last, _ := decode[insideNote](j.get(metaBucket, insideKey))
	last.Named = slices.DeleteFunc(last.Named, func(path string) bool { return !inside(r.packages, path) })
	now := j.snapshotTrees(root, last.Named)
	for _, states := range []map[string]state{last.States, now} {
		for path := range states {
			if last.States[path] != now[path] && inside(r.packages, path) {
				r.changes[path] = change{Before: last.States[path], After: now[path]}
			}
		}
	}
	if last.Since != 0 && (open && last.Watch || !open && background) {
		findUnnamed(root, r, last.Since, slices.AppendSeq(last.Named, maps.Keys(j.reversed)))
	}
	note.Since = int64(r.began)
	if next == nil {
		return note, nil
	}
	note.Named = namedInside(root, r.packages, next)
	note.States = j.snapshotTrees(root, note.Named)
	note.Watch = next.RunsCode || len(note.Named) > 0 || strings.Contains(next.Text, "node_modules") || strings.Contains(next.Text, "site-packages")
	for path, s := range note.States {
		if s.Kind == uncopied && !under(next.Approved, path) {
			exposed = append(exposed, path)
		}
	}
	return note, exposed
}

func (note insideNote) save(tx *bbolt.Tx) error {
	if note.Since == 0 {
		return tx.Bucket(metaBucket).Delete(insideKey)
	}
	return save(tx, metaBucket, string(insideKey), note)
}

// namedInside returns the paths among packages that a call is to change. For one that is not there, it is the first missing folder.
func namedInside(root *os.Root, tops []string, call *Call) (named []string) {
	missing := func(path string) bool { _, err := root.Lstat(path); return err != nil }
	for _, path := range slices.Concat(call.Removes, call.Rewrites, call.Replaces) {
		if !inside(tops, path) {
			continue
		}
		// A command that removes a whole package is doing a package manager's work.
		if info, err := root.Lstat(path); err == nil && info.IsDir() && call.RunsCode && !slices.Contains(call.Replaces, path) {
			continue
		}
		for inside(tops, filepath.Dir(path)) && missing(filepath.Dir(path)) {
			path = filepath.Dir(path)
		}
		named = append(named, path)
	}
	return named
}

// snapshotTrees keeps all that stands at and under the paths.
func (j *journal) snapshotTrees(root *os.Root, paths []string) map[string]state {
	states := map[string]state{}
	var visit func(path string)
	visit = func(path string) {
		states[path] = j.snapshot(root, path)
		if states[path].Kind == folder && !tooDeep(path) {
			entries, _ := readDir(root, path)
			for _, e := range entries {
				visit(filepath.Join(path, e.Name()))
			}
		}
	}
	for _, path := range paths {
		visit(path)
	}
	return states
}

// snapshot returns what stands at a path that the index does not hold, and keeps its content if there is room.
func (j *journal) snapshot(root *os.Root, path string) state {
	info, err := root.Lstat(path)
	if err != nil {
		return state{}
	}
	s := state{Kind: file, Mode: uint16(info.Mode().Perm())}
	switch info.Mode().Type() {
	case fs.ModeDir:
		return state{Kind: folder, Mode: s.Mode}
	case fs.ModeSymlink:
		s = state{Kind: link}
	case 0:
	default:
		return state{}
	}
	if j.keep(root, path, &s, true) != nil || j.flushIfFull() != nil {
		id := unix.Stat_t{Size: info.Size(), Mtim: unix.NsecToTimespec(info.ModTime().UnixNano())}
		return state{Kind: uncopied, Mode: s.Mode, Size: info.Size(), Sum: identify(&id)}
	}
	return s
}

// findUnnamed marks the folders of packages in which anything but the known paths has changed since a time.
func findUnnamed(root *os.Root, r *scanResult, since int64, known []string) {
	isKnown, holdsKnown := map[string]bool{}, map[string]bool{}
	for _, path := range known {
		isKnown[path], holdsKnown[filepath.Dir(path)] = true, true
	}
	newer := func(dir int, name string) bool {
		var st unix.Stat_t
		return unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil && st.Ctim.Nano() > since
	}
	var changed func(parent int, name, path string) bool
	changed = func(parent int, name, path string) bool {
		fd, err := openFolder(parent, name)
		if err != nil {
			return newer(parent, name)
		}
		defer unix.Close(fd)
		// A folder's own time is the only sign that something has left it.
		left := !holdsKnown[path] && newer(fd, ".")
		entries, _ := readEntries(fd)
		for _, e := range entries {
			switch inner := path + "/" + e.Name(); {
			case isKnown[inner]:
			case slices.Contains(caches, e.Name()):
				left = left && !newer(fd, e.Name())
			case e.IsDir() && !tooDeep(inner):
				if changed(fd, e.Name(), inner) {
					return true
				}
			case newer(fd, e.Name()):
				return true
			}
		}
		return left
	}
	for _, top := range r.packages {
		if _, whole := r.changes[top]; !whole && !isKnown[top] {
			if dir, err := root.Open(top); err == nil {
				var st unix.Stat_t
				if unix.Fstat(int(dir.Fd()), &st) == nil && changed(int(dir.Fd()), ".", top) {
					r.changes[top] = change{Before: packagesAt(&st), After: packagesAt(&st), Inside: true}
				}
				dir.Close()
			}
		}
	}
}
