package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"remora/internal/disk"
)

const (
	// stakesDir holds, for a call that was held back, the files that it must be approved for.
	stakesDir = "stakes"
	// journalRoom is what a checkpoint needs on the disk, even if it copies nothing.
	journalRoom = 1 << 20
)

// ErrAtStake means that a call was held back from files of which no copy can be kept. AtStake now names them.
var ErrAtStake = errors.New("the call needs approval, since it could not be undone")

// Stake lists the files that a call could change with no way to undo it.
type Stake struct {
	Paths []string
	// Stopped means that the call has run before, up to the moment when it would have changed one.
	Stopped bool
}

func (d *folders) stakeFile(call *Call) string {
	return filepath.Join(d.private, stakesDir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(call.Tool+" "+call.Text))))
}

func (d *folders) saveStake(call *Call, stake Stake) error {
	if _, err := d.makePrivate(stakesDir); err != nil {
		return err
	}
	return Explain(writeNote(d.stakeFile(call), stake), "")
}

// AtStake returns what a person must approve before a call runs, largest first: the files that it was
// held back from, and those that it removes or rewrites and that there is no room to keep. It takes no lock.
func (h *History) AtStake(ctx context.Context, call *Call) (Stake, error) {
	if h.pinned {
		return Stake{}, nil
	}
	saved, _ := os.ReadFile(h.dirs.stakeFile(call))
	stake, _ := decode[Stake](saved)
	if len(stake.Paths)+len(call.Removes)+len(call.Rewrites) == 0 {
		return Stake{}, nil
	}
	root, err := h.dirs.openRoot()
	if err != nil {
		return stake, err
	}
	defer root.Close()
	files := map[string]unix.Stat_t{}
	for _, path := range call.Removes {
		stake.Paths = append(stake.Paths, listFiles(ctx, root, path, files)...)
	}
	spare := h.storage.spare()
	if totalSize(files) > spare {
		h.dropCopied(ctx, files)
		if totalSize(files) > spare {
			stake.Paths = slices.AppendSeq(stake.Paths, maps.Keys(files))
		}
	}
	rewritten := map[string]unix.Stat_t{}
	for _, path := range call.Rewrites {
		if info, err := root.Lstat(path); err == nil && info.Mode().IsRegular() && !h.storage.roomToCopy(info.Size(), spare) && !h.dirs.inPackages(path) {
			listFiles(ctx, root, path, rewritten)
		}
	}
	h.dropCopied(ctx, rewritten)
	stake.Paths = slices.AppendSeq(stake.Paths, maps.Keys(rewritten))
	stake.Paths = slices.DeleteFunc(stake.Paths, func(path string) bool {
		_, err := root.Lstat(path)
		return errors.Is(err, os.ErrNotExist)
	})
	slices.SortFunc(stake.Paths, func(a, b string) int { return cmp.Or(cmp.Compare(files[b].Size, files[a].Size), cmp.Compare(a, b)) })
	stake.Paths = slices.Compact(stake.Paths)
	return stake, context.Cause(ctx)
}

func totalSize(files map[string]unix.Stat_t) (total int64) {
	for _, st := range files {
		total += st.Size
	}
	return total
}

// listFiles adds the files at and under path that undo is to cover. It returns the folders that lie too deep for that.
func listFiles(ctx context.Context, root *os.Root, path string, files map[string]unix.Stat_t) (deep []string) {
	var visit func(parent int, path string)
	visit = func(parent int, path string) {
		var st unix.Stat_t
		name := filepath.Base(path)
		if ctx.Err() != nil || unix.Fstatat(parent, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
			return
		}
		switch format := st.Mode & unix.S_IFMT; {
		case format == unix.S_IFREG:
			files[path] = st
		case format != unix.S_IFDIR, isPackageFolder(parent, name, depthOf(path)):
		case tooDeep(path):
			deep = append(deep, path)
		default:
			if fd, err := openFolder(parent, name); err == nil {
				defer unix.Close(fd)
				entries, _ := readEntries(fd)
				for _, e := range entries {
					visit(fd, filepath.Join(path, e.Name()))
				}
			}
		}
	}
	if dir, err := root.Open(filepath.Dir(path)); err == nil {
		defer dir.Close()
		visit(int(dir.Fd()), path)
	}
	return deep
}

// dropCopied removes from files those that checkpoints hold a copy of.
func (h *History) dropCopied(ctx context.Context, files map[string]unix.Stat_t) {
	// With no room even for the journal, a copy that exists would not be found again.
	if len(files) == 0 || !h.dirs.hasJournal() || disk.Measure(h.dirs.private).Free < journalRoom {
		return
	}
	_ = h.withJournal(ctx, func(j *journal) error {
		x, err := j.index()
		for path, e := range x.all {
			st := files[path]
			if e.Kind == file && e.Size == st.Size && (e.stamp == stamp{} || e.stamp.modified == uint64(st.Mtim.Nano())) {
				delete(files, path)
			}
		}
		return err
	})
}
