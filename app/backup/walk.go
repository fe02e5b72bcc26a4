package backup

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"remora/internal/filelock"
)

// longestPath bounds the depth of the walk, which holds a descriptor a level.
const longestPath = 2048

// place is a name in an open folder. Going by descriptors, the walk cannot be
// led out of a workspace by a command that swaps a folder for a link.
type place struct {
	parent *os.Root
	// name is its path in the data folder.
	name string
	// workspace is the one that it is in, if any.
	workspace string
}

func (at place) base() string { return path.Base(at.name) }

// unreadable is a failure to open something, before any of it was written to the archive.
type unreadable struct{ error }

func (p *packer) note(name, what string) {
	p.report.Notes = append(p.report.Notes, fmt.Sprintf("%q %s", name, what))
}

func (p *packer) walk() error {
	root, names, err := list(os.OpenRoot(p.data))
	if err != nil {
		return err
	}
	defer root.Close()
	return p.addAll(place{root, ".", ""}, names)
}

func list(dir *os.Root, err error) (*os.Root, []string, error) {
	if err != nil {
		return nil, nil, unreadable{err}
	}
	file, err := dir.Open(".")
	var names []string
	if err == nil {
		names, err = file.Readdirnames(-1)
		file.Close()
	}
	if err != nil {
		dir.Close()
		return nil, nil, unreadable{err}
	}
	slices.Sort(names)
	return dir, names, nil
}

func (p *packer) addAll(in place, names []string) error {
	for _, name := range names {
		at := place{in.parent, path.Join(in.name, name), in.workspace}
		err := p.add(at)
		if failed, ok := errors.AsType[unreadable](err); ok {
			err = p.skipIfGone(at, failed.error)
		}
		if err := cmp.Or(p.ctx.Err(), err); err != nil {
			return err
		}
	}
	return nil
}

// skipIfGone passes over what has gone meanwhile. Nothing that a chat does to its files may stop a backup.
func (p *packer) skipIfGone(at place, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case at.workspace == "" || errors.Is(err, syscall.EIO) || errors.Is(err, syscall.EMFILE):
		return fmt.Errorf("%s: %w", filepath.Join(p.data, at.name), err)
	default:
		p.note(at.name, "was left out: "+err.Error())
	}
	return nil
}

func (p *packer) add(at place) error {
	if matches(leftOut, at.name) {
		return nil
	} else if len(at.name) > longestPath {
		return unreadable{syscall.ENAMETOOLONG}
	}
	info, err := at.parent.Lstat(at.base())
	openFolder, openFile, name := at.parent.OpenRoot, at.parent.OpenFile, at.base()
	if err == nil && info.Mode().Type() == fs.ModeSymlink && matches(followed, at.name) {
		openFolder, openFile, name = os.OpenRoot, os.OpenFile, filepath.Join(p.data, at.name)
		if info, err = os.Stat(name); err != nil {
			return fmt.Errorf("a link in the data folder leads nowhere: %w", err)
		}
	}
	switch {
	case err != nil:
		return unreadable{err}
	case info.IsDir():
		unlock, err := p.lock(at.name)
		if err != nil {
			return err
		}
		defer unlock()
		dir, names, err := list(openFolder(name))
		if err != nil {
			return err
		}
		defer dir.Close()
		return p.addFolder(place{dir, at.name, at.workspace}, info, names)
	case info.Mode().Type() == fs.ModeSymlink:
		return p.addLink(at, info)
	case info.Mode().IsRegular():
		// A pipe that has been swapped in must not block it.
		file, err := openFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return unreadable{err}
		}
		defer file.Close()
		return p.addFile(at.name, file)
	}
	return nil // Sockets and pipes mean nothing without their process.
}

// lock keeps a folder of checkpoints still. The bot takes the same lock, through bbolt, for each use.
func (p *packer) lock(folder string) (unlock func(), err error) {
	if matches(checkpoints, folder) {
		journal := filepath.Join(p.data, folder, journalName)
		if _, err := os.Stat(journal); err == nil {
			return filelock.Take(p.ctx, journal)
		}
	}
	return func() {}, nil
}

func header(kind byte, name string, info fs.FileInfo) *tar.Header {
	return &tar.Header{Typeflag: kind, Name: top + "/" + name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
}

func (p *packer) addFolder(in place, info fs.FileInfo, names []string) error {
	if in.workspace != "" && holdsPackages(in.name, names) {
		return nil
	} else if matches(workspaces, in.name) {
		in.workspace = in.name
	}
	if err := p.put(header(tar.TypeDir, in.name+"/", info), nil); err != nil {
		return err
	}
	return p.addAll(in, names)
}

func (p *packer) addLink(at place, info fs.FileInfo) error {
	target, err := at.parent.Readlink(at.base())
	if err != nil {
		return unreadable{err}
	}
	// A link by its full path into its own workspace should still work in another place.
	if within, _ := filepath.Rel(filepath.Join(p.data, at.workspace), target); at.workspace != "" && filepath.IsLocal(within) {
		target, _ = filepath.Rel(path.Dir(at.name), path.Join(at.workspace, within))
	}
	if !staysInside(at.name, target) {
		p.note(at.name, fmt.Sprintf("was left out: it is a link to %q, which may be outside the data folder", target))
		return nil
	}
	link := header(tar.TypeSymlink, at.name, info)
	link.Linkname = target
	return p.put(link, nil)
}

func (p *packer) addFile(name string, file *os.File) error {
	before, err := file.Stat()
	if err != nil || !before.Mode().IsRegular() || os.SameFile(before, p.self) {
		return err
	}
	entry := header(tar.TypeReg, name, before)
	entry.Size = before.Size()
	// The size is promised first, so a file that shrinks is padded.
	if err := p.put(entry, io.MultiReader(file, zeros{})); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if after, err := file.Stat(); err == nil && (after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime())) {
		p.note(name, "changed while it was being read")
	}
	return nil
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
