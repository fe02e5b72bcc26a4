package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Survey describes a file, or a folder with all in it, to someone about to change it.
type Survey struct {
	// Paths lists everything but the inside of uncovered folders. A folder's ends in a slash.
	Paths []string
	// Uncovered are those of Paths that are folders of installed packages, which undo does not bring back whole.
	Uncovered []string
	// Made means that the run created all of it, and nobody has changed it since.
	Made bool
	// Version differs once anything in Paths has been touched.
	Version string
}

// Survey looks at a resolved path, not following it if it is a link. It takes no lock.
func (w *Workspace) Survey(ctx context.Context, run, rel string) (Survey, error) {
	var log runLog
	if run != "" && w.hasJournal() {
		err := w.withJournal(ctx, func(j *journal) (err error) {
			log, err = decode[runLog](j.get(runsBucket, []byte(run)))
			return err
		})
		if err != nil {
			return Survey{}, err
		}
	}
	root, err := w.openRoot()
	if err != nil {
		return Survey{}, err
	}
	defer root.Close()
	s, version := Survey{Made: true}, sha256.New()
	var visit func(path string) error
	visit = func(path string) error {
		if w.check(path, writing) != nil {
			return unwritable(rel) // path may be a name that the rules hide
		}
		info, err := root.Lstat(path)
		if err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		name, uncovered := path, info.IsDir() && w.inPackages(path) && !w.inPackages(filepath.Dir(path))
		size := info.Size()
		if info.IsDir() {
			// A folder's size differs between disks, and an open approval must survive a restore.
			name, size = name+"/", 0
		}
		s.Paths = append(s.Paths, name)
		s.Made = s.Made && made(root, path, info, log.Changes[path])
		fmt.Fprintln(version, name, size, info.ModTime().UnixNano())
		if uncovered {
			s.Uncovered = append(s.Uncovered, name)
		}
		if uncovered || !info.IsDir() {
			return nil
		}
		entries, err := readDir(root, path)
		for i := 0; i < len(entries) && err == nil; i++ {
			err = visit(filepath.Join(path, entries[i].Name()))
		}
		return err
	}
	if err := visit(rel); err != nil {
		return Survey{}, Explain(err, rel)
	}
	s.Version = fmt.Sprintf("%x", version.Sum(nil))
	return s, nil
}

func readDir(root *os.Root, path string) ([]fs.DirEntry, error) {
	dir, err := root.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return readEntries(int(dir.Fd()))
}

func readEntries(fd int) ([]fs.DirEntry, error) {
	own, err := openFolder(fd, ".")
	if err != nil {
		return nil, err
	}
	dir := os.NewFile(uintptr(own), os.DevNull) // under this name, Info fails
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// inPackages reports whether a path is, or lies in, a folder that scans pass over.
func (w *Workspace) inPackages(path string) bool {
	for ; path != "."; path = filepath.Dir(path) {
		if name := filepath.Base(path); name == "node_modules" || name == "site-packages" {
			dir, err := openFolder(unix.AT_FDCWD, filepath.Join(w.dir, filepath.Dir(path)))
			if err != nil {
				return false
			}
			is := passedOver(dir, name, depthOf(path))
			_ = unix.Close(dir)
			if is {
				return true
			}
		}
	}
	return false
}

func made(root *os.Root, path string, info fs.FileInfo, c change) bool {
	if c.Before.Kind != absent || c.After.Kind == absent || c.Mixed || c.Undone || c.After.isFolder() != info.IsDir() {
		return false
	}
	if c.After.Kind != file {
		return info.IsDir() || info.Size() == c.After.Size
	}
	in, _, err := openRegular(root, path)
	if err != nil {
		return false
	}
	defer in.Close()
	sum, _, err := hash(io.Discard, io.LimitReader(in, c.After.Size+1))
	return err == nil && sum == c.After.Sum
}
