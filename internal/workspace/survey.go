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
	if run != "" && w.dirs.hasJournal() {
		err := w.History().withJournal(ctx, func(j *journal) (err error) {
			log, err = decode[runLog](j.get(runsBucket, []byte(run)))
			return err
		})
		if err != nil {
			return Survey{}, err
		}
	}
	root, err := w.dirs.openRoot()
	if err != nil {
		return Survey{}, err
	}
	defer root.Close()
	s := Survey{Made: true}
	version := sha256.New()
	var visit func(path string) error
	visit = func(path string) error {
		if w.rules.check(path, writing) != nil {
			return unwritable(rel) // path may be a name that the rules hide
		}
		info, err := root.Lstat(path)
		if err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		uncovered := info.IsDir() && w.dirs.inPackages(path) && !w.dirs.inPackages(filepath.Dir(path))
		name, size := path, info.Size()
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

// made reports whether a change created the path, and it is still as the change left it.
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
