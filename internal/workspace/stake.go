package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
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

// Stake is what a call could change beyond undo.
type Stake struct {
	Paths []string
	// Stopped means that the call has run before, up to the moment when it would have changed one.
	Stopped bool
}

func (w *Workspace) stakeFile(call *Call) string {
	return filepath.Join(w.private, stakesDir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(call.Tool+" "+call.Text))))
}

func (w *Workspace) notedStake(call *Call) Stake {
	raw, _ := os.ReadFile(w.stakeFile(call))
	stake, _ := decode[Stake](raw)
	return stake
}

func (w *Workspace) noteStake(call *Call, stake Stake) error {
	if _, err := w.Private(stakesDir); err != nil {
		return err
	}
	note, err := os.Create(w.stakeFile(call))
	if err != nil {
		return Explain(err, "")
	}
	return Explain(errors.Join(gob.NewEncoder(note).Encode(stake), note.Close()), "")
}

// AtStake returns what a person must approve before a call runs, largest first: the files that it was
// held back from, and those that it removes or rewrites and that there is no room to keep. It takes no lock.
func (w *Workspace) AtStake(ctx context.Context, call *Call) (Stake, error) {
	if w.pinned {
		return Stake{}, nil
	}
	stake := w.notedStake(call)
	if len(stake.Paths)+len(call.Removes)+len(call.Rewrites) == 0 {
		return Stake{}, nil
	}
	root, err := w.openRoot()
	if err != nil {
		return stake, err
	}
	defer root.Close()
	files := map[string]unix.Stat_t{}
	for _, path := range call.Removes {
		stake.Paths = append(stake.Paths, listFiles(ctx, root, path, files)...)
	}
	spare, rewritten := w.Spare(), map[string]unix.Stat_t{}
	if totalSize(files) > spare {
		w.dropCopied(ctx, files)
		if totalSize(files) > spare {
			stake.Paths = slices.AppendSeq(stake.Paths, maps.Keys(files))
		}
	}
	for _, path := range call.Rewrites {
		if info, err := root.Lstat(path); err == nil && info.Mode().IsRegular() && !w.roomToCopy(info.Size(), spare) && !w.inPackages(path) {
			listFiles(ctx, root, path, rewritten)
		}
	}
	w.dropCopied(ctx, rewritten)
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
		case format != unix.S_IFDIR, passedOver(parent, name, depthOf(path)):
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

// dropCopied leaves the files that checkpoints hold no copy of.
func (w *Workspace) dropCopied(ctx context.Context, files map[string]unix.Stat_t) {
	// With no room even for the journal, a copy that exists would not be found again.
	if len(files) == 0 || !w.hasJournal() || disk.Measure(w.private).Free < journalRoom {
		return
	}
	_ = w.withJournal(ctx, func(j *journal) error {
		x, err := j.index()
		for dir := range x {
			for _, e := range x.list(dir, nil) {
				path := filepath.Join(dir, e.name)
				st := files[path]
				if e.Kind == file && e.Size == st.Size && (e.stamp == stamp{} || e.stamp.modified == uint64(st.Mtim.Nano())) {
					delete(files, path)
				}
			}
		}
		return err
	})
}
