package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"remora/internal/disk"
)

// Root is an open workspace. Links do not lead out of it, and each method keeps to its rules.
type Root struct {
	root  *os.Root
	rules ruleSet
}

// Root opens the workspace, creating it. The caller closes it.
func (w *Workspace) Root() (*Root, error) {
	root, err := w.dirs.openRoot()
	return &Root{root, w.rules}, err
}

// Close releases the root.
func (r *Root) Close() error { return r.root.Close() }

// Stat is os.Stat.
func (r *Root) Stat(name string) (fs.FileInfo, error) { return r.describe(name, r.root.Stat) }

// Lstat is os.Lstat.
func (r *Root) Lstat(name string) (fs.FileInfo, error) { return r.describe(name, r.root.Lstat) }

func (r *Root) describe(name string, stat func(string) (fs.FileInfo, error)) (fs.FileInfo, error) {
	info, err := stat(name)
	want := passing
	if err == nil {
		want = toSee(info.Mode())
	}
	if refused := r.rules.check(name, want); refused != nil {
		return nil, refused
	}
	return info, err
}

// Open opens a file for reading.
func (r *Root) Open(name string) (*os.File, error) { return r.OpenFile(name, os.O_RDONLY, 0) }

// OpenFile is os.OpenFile. Folders are read with ReadDir.
func (r *Root) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	want := reading
	if flag&(os.O_WRONLY|os.O_RDWR|os.O_CREATE|os.O_TRUNC) != 0 {
		want = writing
	}
	if err := r.rules.check(name, want); err != nil {
		return nil, err
	}
	return r.root.OpenFile(name, flag, perm)
}

// ReadFile is os.ReadFile.
func (r *Root) ReadFile(name string) ([]byte, error) {
	if err := r.rules.check(name, reading); err != nil {
		return nil, err
	}
	return r.root.ReadFile(name)
}

// WriteFile is os.WriteFile. Workspace.Write is the one that a kill cannot cut short.
func (r *Root) WriteFile(name string, content []byte, perm fs.FileMode) error {
	if err := r.rules.check(name, writing); err != nil {
		return err
	}
	return r.root.WriteFile(name, content, perm)
}

// MkdirAll is os.MkdirAll.
func (r *Root) MkdirAll(name string, perm fs.FileMode) error {
	if err := r.rules.check(name, writing); err != nil {
		return err
	}
	return r.root.MkdirAll(name, perm)
}

// Remove is os.Remove.
func (r *Root) Remove(name string) error {
	if err := r.rules.check(name, writing); err != nil {
		return err
	}
	return r.root.Remove(name)
}

// RemoveAll removes a file or a folder, read-only ones too, or nothing if the rules protect any of it.
func (r *Root) RemoveAll(name string) error {
	if err := r.checkTree(name, name); err != nil {
		return err
	}
	return disk.RemoveAllIn(r.root, name)
}

// Rename moves a file or a folder, unless the rules protect any of it or of where it would go.
func (r *Root) Rename(from, to string) error {
	for _, as := range []string{from, to} {
		if err := r.checkTree(from, as); err != nil {
			return err
		}
	}
	return r.root.Rename(from, to)
}

// checkTree checks that all of name could be written if it stood at as.
func (r *Root) checkTree(name, as string) error {
	if err := r.rules.check(as, writing); err != nil || r.rules.empty() {
		return err
	}
	if info, gone := r.root.Lstat(name); gone != nil || !info.IsDir() {
		return nil
	}
	entries, err := readDir(r.root, name)
	for i := 0; i < len(entries) && err == nil; i++ {
		if r.checkTree(filepath.Join(name, entries[i].Name()), filepath.Join(as, entries[i].Name())) != nil {
			err = unwritable(as) // the entry may be one that the rules hide
		}
	}
	return err
}

// ReadDir lists what the rules show of a folder, in order of name. It takes names that
// are not UTF-8 and examines no entry, so use Lstat in place of an entry's Info.
func (r *Root) ReadDir(name string) ([]fs.DirEntry, error) {
	if err := r.rules.check(name, passing); err != nil {
		return nil, err
	}
	entries, err := readDir(r.root, name)
	if r.rules.empty() {
		return entries, err
	}
	// Long results may come from runs that had other rules.
	if target, _ := r.rules.dirs.followLinks(filepath.Clean(name)); covers(ownFolder+"/results", target) {
		return nil, err
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return r.rules.check(filepath.Join(name, e.Name()), toSee(e.Type())) != nil
	}), err
}

// FS is the root as a file system, for fs.WalkDir and its like.
func (r *Root) FS() fs.FS {
	if !r.rules.empty() {
		return ruledFS{r}
	}
	return r.root.FS()
}

type ruledFS struct{ *Root }

func (f ruledFS) Open(name string) (fs.File, error) { return f.Root.Open(name) }
