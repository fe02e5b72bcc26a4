package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const (
	// LargestCopied is the size of the largest file that is copied before anything is about to change it.
	LargestCopied = 100_000_000
	// deepest bounds the descriptors that a scan or a count holds open, and longestPath the journal's keys.
	deepest     = 512
	longestPath = 30_000
)

func depthOf(path string) int  { return strings.Count(path, "/") }
func tooDeep(path string) bool { return depthOf(path) >= deepest || len(path) > longestPath }

// scanner compares a workspace with its index. It goes by descriptors and
// follows no link, since a background process may be moving things meanwhile.
type scanner struct {
	root  *os.Root
	group errgroup.Group
	// mapped files can change with no new stamp.
	mapped map[string]bool

	mu sync.Mutex
	scanResult
	// opened holds the modes of the folders that had to be made readable for the scan.
	opened map[string]fs.FileMode
}

var entryBuffers = sync.Pool{New: func() any { return new([]entry) }}

// scan returns how the workspace differs from the journal's index, with new content saved as far as there is room.
func (j *journal) scan(ctx context.Context, root *os.Root, owner *owner) (*scanResult, error) {
	s := &scanner{root: root, mapped: j.h.guard.mapped(), opened: map[string]fs.FileMode{}}
	s.fresh, s.uncopied = map[string][]entry{}, map[string]state{}
	defer func() { setModes(root, s.opened) }()
	if err := j.list(ctx, root, s, owner); err != nil {
		return nil, err
	}
	approved := j.h.guard.approved(false)
	for dir, entries := range s.fresh {
		for i := range entries {
			e := &entries[i]
			if !e.unread {
				continue
			}
			path := filepath.Join(dir, e.name)
			kept := e.state
			if kept.Kind == uncopied {
				kept.Kind = file
			}
			// A file that cannot be copied stays uncopied: a full disk must not stop the work, which may be what mends it.
			if j.keep(root, path, &kept, e.Size <= LargestCopied && !under(approved, path)) == nil {
				e.state = kept
				delete(s.uncopied, path)
			} else if e.Kind == link {
				e.Kind = absent
			}
			if err := errors.Join(ctx.Err(), j.flushIfFull()); err != nil {
				return nil, err
			}
		}
		s.fresh[dir] = slices.DeleteFunc(entries, func(e entry) bool { return e.Kind == absent })
	}
	s.compare()
	return &s.scanResult, nil
}

// list walks the workspace, while no file can arrive.
func (j *journal) list(ctx context.Context, root *os.Root, s *scanner, owner *owner) error {
	unlock, err := j.h.locks.lockNames(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := j.admitArrivals(root, owner); err != nil {
		return err
	}
	var clock unix.Stat_t
	s.old, err = j.index()
	if err := errors.Join(err, unix.Utimes(j.dir, nil), unix.Stat(j.dir, &clock)); err != nil {
		return err
	}
	top, err := root.Open(".")
	if err != nil {
		return err
	}
	s.began = uint64(clock.Ctim.Nano())
	s.held = j.h.held.list()
	s.group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	err = s.folder(ctx, int(top.Fd()), ".", false)
	return errors.Join(err, s.group.Wait(), top.Close())
}

// setModes goes from the leaves up, since a folder's mode may close the way to them.
func setModes(root *os.Root, modes map[string]fs.FileMode) {
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(modes))) {
		_ = root.Chmod(dir, modes[dir])
	}
}

// folder scans an open folder. If it is untouched, it holds the same names as before.
func (s *scanner) folder(ctx context.Context, fd int, dir string, untouched bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	buffer, _ := entryBuffers.Get().(*[]entry)
	defer entryBuffers.Put(buffer)
	*buffer = s.old.list(dir, (*buffer)[:0])
	entries, differs := *buffer, false
	if !untouched {
		names, err := readEntries(fd)
		if err != nil && !errors.Is(err, unix.ENOENT) { // it may have been deleted since it was opened
			return err
		}
		old := entries
		entries, differs = make([]entry, len(names)), len(names) != len(old)
		for i, name := range names {
			entries[i] = find(old, name.Name())
		}
	}
	for i := range entries {
		e := &entries[i]
		same, err := s.refresh(fd, dir, e)
		if err == nil && e.Kind == folder {
			err = s.descend(ctx, fd, e.name, filepath.Join(dir, e.name), same)
		}
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
			*e, same = entry{}, false
		} else if err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		differs = differs || !same
		if e.Kind == uncopied || e.unscanned() {
			s.noteUncopied(filepath.Join(dir, e.name), e.state)
		}
	}
	if differs {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.fresh[dir] = slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.Kind == absent })
	}
	return nil
}

func (s *scanner) noteUncopied(path string, now state) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case now.Kind == uncopied:
		s.uncopied[path] = now
	case now.Kind == packages:
		s.packages = append(s.packages, path)
	case tooDeep(path):
		s.tooDeep = append(s.tooDeep, path)
	}
}

func (s *scanner) descend(ctx context.Context, parent int, name, path string, untouched bool) error {
	fd, err := openFolder(parent, name)
	if err != nil {
		return err
	}
	visit := func() error {
		defer unix.Close(fd)
		return s.folder(ctx, fd, path, untouched)
	}
	if s.group.TryGo(visit) {
		return nil
	}
	return visit()
}

// refresh brings an entry up to date but for its content, and reports whether it already was.
func (s *scanner) refresh(fd int, dir string, e *entry) (same bool, err error) {
	var st unix.Stat_t
	if err := unix.Fstatat(fd, e.name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return false, err
	}
	seen := stamp{uint64(st.Mtim.Nano()), uint64(st.Ctim.Nano()), st.Ino}
	mapped := len(s.mapped) > 0 && s.mapped[filepath.Join(dir, e.name)]
	if seen == e.stamp && e.covered() && !mapped {
		return true, nil
	}
	was, mode := e.state, uint16(st.Mode&0o777)
	e.stamp = seen
	if seen.changed >= s.began || mapped {
		e.stamp = stamp{}
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		switch path := filepath.Join(dir, e.name); {
		case isPackageFolder(fd, e.name, depthOf(path)):
			e.state = packagesAt(&st)
		case tooDeep(path) || !s.open(fd, path, mode):
			e.state = state{Kind: uncoveredFolder}
		default:
			e.state = state{Kind: folder, Mode: mode}
		}
	case unix.S_IFLNK:
		e.state, e.unread = state{Kind: link}, true
	case unix.S_IFREG:
		e.state = state{Kind: uncopied, Mode: mode, Size: st.Size, Sum: identify(&st)}
		// A large file is read only if it may be what was copied.
		e.unread = was.Sum != e.Sum && (st.Size <= LargestCopied || was.Kind == file && was.Size == st.Size)
	case unix.S_IFIFO, unix.S_IFSOCK:
		e.state = state{Kind: special, Mode: uint16(st.Mode & (unix.S_IFMT | 0o777))}
	default:
		e.state = state{}
	}
	return false, nil
}

// open reports whether a folder can be read. One that a command has closed is opened until the scan ends.
func (s *scanner) open(parent int, path string, mode uint16) bool {
	name := filepath.Base(path)
	if unix.Faccessat(parent, name, unix.R_OK|unix.X_OK, 0) == nil {
		return true
	}
	// A program may put a link in its place meanwhile, which must not be followed out.
	if s.root.Chmod(path, fs.FileMode(mode|0o500)) != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened[path] = fs.FileMode(mode)
	return true
}
