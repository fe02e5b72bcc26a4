package workspace

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// heldDir stands in for the copies that uncopied files lack. While something may change such a file,
// a hard link here keeps it through a removal or replacement, and the guard puts a copy in
// the link's place before a write. The next checkpoint turns what is needed into a blob.
const heldDir = "held"

const copyPiece = 32 << 20

// heldFiles are the links and copies in heldDir, each named by the identity of its content.
type heldFiles struct{ storage }

// identify names a file's present content without reading it.
func identify(st *unix.Stat_t) (id digest) {
	for i, n := range []uint64{st.Ino, uint64(st.Mtim.Nano()), uint64(st.Size)} {
		binary.LittleEndian.PutUint64(id[8*i:], n)
	}
	return id
}

func sameInode(a, b digest) bool       { return [8]byte(a[:8]) == [8]byte(b[:8]) }
func sameTimeAndSize(a, b digest) bool { return [24]byte(a[8:]) == [24]byte(b[8:]) }

func sizeIn(id digest) int64 { return int64(binary.LittleEndian.Uint64(id[16:])) }

func (h heldFiles) path(id digest) string {
	return h.dirs.checkpoints(heldDir, hex.EncodeToString(id[:]))
}

func (h heldFiles) list() []digest { return listDigests(h.dirs.checkpoints(heldDir)) }

// add links the file at path under id.
func (h heldFiles) add(root *os.Root, path string, id digest) error {
	return inParent(root, path, func(dir int, name string) error { return h.addAt(dir, name, id) })
}

func (h heldFiles) addAt(dir int, name string, id digest) error {
	if err := os.MkdirAll(h.dirs.checkpoints(heldDir), 0o700); err != nil {
		return err
	}
	if err := unix.Linkat(dir, name, unix.AT_FDCWD, h.path(id), 0); !errors.Is(err, unix.EEXIST) {
		return err
	}
	return nil
}

// addCopy holds a copy of a file under id. Where the disk can share blocks, the kernel does so.
func (h heldFiles) addCopy(file *os.File, id digest) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !h.roomToCopy(info.Size(), h.spare()) {
		return errNoRoom
	}
	temp, err := h.dirs.writeTemp(0o600, func(out io.Writer) (err error) {
		for err == nil {
			if _, err = io.CopyN(out, file, copyPiece); err == nil && h.spare() == 0 {
				return errNoRoom
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	return os.Rename(temp, h.path(id))
}

func (h heldFiles) release(ids ...digest) {
	for _, id := range ids {
		h.guard.unlease(id)
		_ = os.Remove(h.path(id))
	}
}

// openHeld follows no link, which a background program may have put in the file's place just before it was held.
func openHeld(name string) (*os.File, error) {
	root, err := os.OpenRoot(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Lstat(filepath.Base(name)); err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	return openToKeep(root, filepath.Base(name))
}

// keepChangedHeld saves the held files whose content has left the workspace, and reports whether the scan is thereby out of date.
func (j *journal) keepChangedHeld(r *scanResult, owned, first bool) (outdated bool, err error) {
	present, saved := map[digest]bool{}, map[digest]state{}
	for _, s := range r.uncopied {
		present[s.Sum] = true
	}
	for _, c := range r.changes {
		// A backup brings a file back under another inode.
		if first && !owned && c.Before.Kind == uncopied && c.After.Kind == uncopied && c.Before.Sum != c.After.Sum &&
			sameTimeAndSize(c.Before.Sum, c.After.Sum) && !slices.Contains(r.held, c.Before.Sum) {
			saved[c.Before.Sum] = c.After
		}
	}
	known := sync.OnceValue(r.old.sums)
	var done []digest
	for _, id := range r.held {
		var st unix.Stat_t
		if unix.Lstat(j.h.held.path(id), &st) != nil || present[id] && sameInode(identify(&st), id) {
			continue
		}
		intact := j.h.guard.unlease(id)
		done = append(done, id)
		if !owned && !known()[id] {
			continue
		}
		if s, err := j.keepHeld(id, intact); err == nil {
			saved[id] = s
		} else if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EIO) {
			return false, err
		}
	}
	if err := j.renameContent(saved); err != nil {
		return false, err
	}
	j.h.held.release(done...)
	return len(saved) > 0, nil
}

// keepHeld makes a blob of a held file. One that has no other name is taken as it is, which needs no room.
func (j *journal) keepHeld(id digest, intact bool) (s state, err error) {
	in, err := openHeld(j.h.held.path(id))
	if err != nil {
		return s, err
	}
	defer in.Close()
	var st unix.Stat_t
	if err := unix.Fstat(int(in.Fd()), &st); err != nil {
		return s, err
	}
	// With no sandbox, a file can be emptied without its lease being broken.
	if now := identify(&st); st.Size < sizeIn(id) || sameInode(now, id) && now != id && !intact {
		return s, errors.New("it was written to with no guard")
	}
	s.Kind = file
	if st.Nlink > 1 {
		return s, j.keepContent(in, &s, true)
	}
	return s, j.adoptContent(in, j.h.held.path(id), &s)
}

// renameContent gives uncopied content its new name, in the index and in every run.
func (j *journal) renameContent(names map[digest]state) error {
	if len(names) == 0 {
		return nil
	}
	x, noIndex := j.index()
	logs, noLogs := loadAll[runLog](j, runsBucket)
	if err := errors.Join(noIndex, noLogs); err != nil {
		return err
	}
	renamed := false
	apply := func(s *state) {
		if to, ok := names[s.Sum]; ok && s.Kind == uncopied {
			s.Kind, s.Size, s.Sum = to.Kind, to.Size, to.Sum
			renamed = true
		}
	}
	r := &scanResult{fresh: map[string][]entry{}}
	for dir := range x {
		entries := x.list(dir, nil)
		for i := range entries {
			apply(&entries[i].state)
		}
		if renamed {
			r.fresh[dir] = entries
			renamed = false
		}
	}
	return j.update(func(tx *bbolt.Tx) error {
		err := saveIndex(tx, r)
		for run, log := range logs {
			for path, c := range log.Changes {
				apply(&c.Before)
				apply(&c.After)
				apply(&c.First)
				log.Changes[path] = c
			}
			if renamed {
				err = errors.Join(err, save(tx, runsBucket, run, log))
				renamed = false
			}
		}
		return err
	})
}

// protect readies each uncopied file for a call or, with none, for the background programs. It returns
// the paths that the call could change beyond undo.
func (j *journal) protect(ctx context.Context, root *os.Root, r *scanResult, call *Call) (exposed []string, err error) {
	if len(r.uncopied)+len(r.tooDeep) == 0 {
		return nil, nil
	}
	approved := j.h.guard.approved(call == nil)
	saved := map[digest]state{}
	for _, path := range slices.Sorted(maps.Keys(r.uncopied)) {
		s := r.uncopied[path]
		if _, twin := saved[s.Sum]; twin || ctx.Err() != nil {
			continue
		}
		if under(approved, path) {
			j.h.held.release(s.Sum)
			continue
		}
		linkErr := j.h.held.add(root, path, s.Sum)
		leaseErr := linkErr
		if linkErr == nil {
			leaseErr = j.h.held.lease(s.Sum, path)
		}
		var needed bool
		switch {
		case call == nil:
			// What a program has open to write is copied only before a call that could spoil it.
			needed = leaseErr != nil && !errors.Is(leaseErr, unix.EAGAIN)
		case call.RunsCode:
			needed = leaseErr != nil || slices.Contains(call.Rewrites, path)
		case !call.OnlyAdds:
			needed = linkErr != nil && call.mentions(path) || slices.Contains(call.Rewrites, path)
		}
		if !needed && s.Size > LargestCopied {
			continue
		}
		if kept := (state{Kind: file}); j.hasRoom(s.Size) && j.keep(root, path, &kept, true) == nil {
			saved[s.Sum] = kept
		} else if needed {
			exposed = append(exposed, path)
		}
	}
	for _, path := range r.tooDeep {
		if call != nil && call.RunsCode && !under(approved, path) {
			exposed = append(exposed, path)
		}
	}
	if err := j.renameContent(saved); err != nil {
		return nil, err
	}
	for id := range saved {
		j.h.held.release(id)
	}
	return exposed, context.Cause(ctx)
}
