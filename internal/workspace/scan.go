package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const (
	// LargestCovered is the size of the largest file whose changes can be undone.
	LargestCovered = 100_000_000
	// ownFolder, at the top of a workspace, holds the bot's working files.
	ownFolder = ".remora"
	deepest   = 64
)

// scanner compares a workspace with its index. It goes by descriptors and
// follows no link, since a background process may be moving things meanwhile.
type scanner struct {
	old index
	// now is the disk's time at the start. What changed no earlier could change
	// again within the same tick unnoticed, so its stamp is not kept.
	now   uint64
	group *errgroup.Group

	mu    sync.Mutex
	fresh map[string][]entry
}

var entryBuffers = sync.Pool{New: func() any { return new([]entry) }}

// scan returns how the workspace differs from the journal's index, with all new content saved.
func (j *journal) scan(ctx context.Context) (*revision, error) {
	old, err := j.index()
	if err != nil {
		return nil, err
	}
	root, err := j.w.openRoot()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var clock unix.Stat_t
	if err := errors.Join(unix.Utimes(j.dir, nil), unix.Stat(j.dir, &clock)); err != nil {
		return nil, err
	}
	top, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	s := &scanner{old: old, now: uint64(clock.Ctim.Nano()), group: new(errgroup.Group), fresh: map[string][]entry{}}
	s.group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	err = s.folder(ctx, int(top.Fd()), ".", false, 0)
	if err := errors.Join(err, s.group.Wait(), top.Close()); err != nil {
		return nil, err
	}
	for dir, entries := range s.fresh {
		for i := range entries {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if e := &entries[i]; e.hasBlob() && e.Sum == (digest{}) && j.keep(root, filepath.Join(dir, e.name), &e.state) != nil {
				// An unreadable file or a full disk must not stop the work, which may be what mends it.
				e.Kind, e.Sum, e.stamp = uncoveredFile, digest{}, stamp{}
			}
			if err := j.flushIfFull(); err != nil {
				return nil, err
			}
		}
	}
	r := &revision{old: old, fresh: s.fresh}
	r.compare()
	return r, nil
}

// folder scans an open folder. If it is untouched, it holds the same names as before.
func (s *scanner) folder(ctx context.Context, fd int, dir string, untouched bool, depth int) error {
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
		same, err := s.refresh(fd, e, depth)
		if err == nil && e.Kind == folder {
			err = s.descend(ctx, fd, e.name, filepath.Join(dir, e.name), same, depth+1)
		}
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
			*e, same = entry{}, false
		} else if err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		differs = differs || !same
	}
	if differs {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.fresh[dir] = slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.Kind == absent })
	}
	return nil
}

func (s *scanner) descend(ctx context.Context, parent int, name, path string, untouched bool, depth int) error {
	fd, err := openFolder(parent, name)
	if err != nil {
		return err
	}
	visit := func() error {
		defer unix.Close(fd)
		return s.folder(ctx, fd, path, untouched, depth)
	}
	if s.group.TryGo(visit) {
		return nil
	}
	return visit()
}

// refresh brings an entry up to date but for its Sum, and reports whether it already was.
func (s *scanner) refresh(fd int, e *entry, depth int) (same bool, err error) {
	var st unix.Stat_t
	if err := unix.Fstatat(fd, e.name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return false, err
	}
	seen := stamp{uint64(st.Mtim.Nano()), uint64(st.Ctim.Nano()), st.Ino}
	if seen == e.stamp {
		return true, nil
	}
	mode := uint16(st.Mode & 0o777)
	switch format := st.Mode & unix.S_IFMT; {
	case format == unix.S_IFDIR && passedOver(fd, e.name, depth):
		e.state = state{Kind: uncoveredFolder}
	case format == unix.S_IFDIR:
		e.state = state{Kind: folder, Mode: mode}
	case format == unix.S_IFLNK:
		e.state = state{Kind: link}
	case format == unix.S_IFREG && st.Size <= LargestCovered:
		e.state = state{Kind: file, Mode: mode}
	case format == unix.S_IFREG:
		e.state = state{Kind: uncoveredFile, Size: st.Size, Sum: sha256.Sum256(fmt.Append(nil, seen.modified, seen.inode))}
	default:
		e.state = state{}
	}
	if e.stamp = seen; seen.changed >= s.now {
		e.stamp = stamp{}
	}
	return false, nil
}

// passedOver reports whether a folder lies too deep, is the bot's own, holds installed packages or cannot be read.
func passedOver(parent int, name string, depth int) bool {
	return depth >= deepest || depth == 0 && name == ownFolder ||
		name == "node_modules" || unix.Faccessat(parent, name+"/pyvenv.cfg", unix.F_OK, 0) == nil ||
		unix.Faccessat(parent, name, unix.R_OK|unix.X_OK, 0) != nil
}

func openFolder(parent int, name string) (int, error) {
	return unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}
