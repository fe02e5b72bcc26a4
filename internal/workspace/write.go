package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"remora/internal/chat"
	"remora/locales"
)

// Write creates or replaces a file, making parents. It keeps the file's mode and
// writes through a link. A kill leaves the old file or the new. Call it inside Record.
func (w *Workspace) Write(path string, content []byte) error {
	return w.WriteFrom(path, bytes.NewReader(content))
}

// WriteFrom is Write for a stream.
func (w *Workspace) WriteFrom(path string, content io.Reader) error {
	rel, err := w.resolveFor(path, writing)
	if err != nil {
		return err
	}
	if rel, err = w.Real(rel); err != nil {
		return err
	}
	root, err := w.dirs.openRoot()
	if err != nil {
		return err
	}
	defer root.Close()
	mode := fs.FileMode(0o644)
	if info, err := root.Lstat(rel); err == nil && !info.Mode().IsRegular() {
		return locales.New("workspace.not_file").Code("Path", path)
	} else if err == nil {
		mode = info.Mode().Perm()
	}
	if err := root.MkdirAll(filepath.Dir(rel), 0o755); err != nil {
		return Explain(err, filepath.Dir(rel))
	}
	return Explain(w.dirs.replace(root, rel, mode, func(out io.Writer) error {
		_, err := w.Copy(out, content)
		return err
	}), path)
}

// replace replaces name at one stroke with what fill writes.
func (d *folders) replace(root *os.Root, name string, mode fs.FileMode, fill func(io.Writer) error) error {
	temp, err := d.writeTemp(mode, fill)
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	return place(root, temp, name)
}

// writeTemp writes a file among the scratch folders, durably. The caller moves or removes it.
func (d *folders) writeTemp(mode fs.FileMode, fill func(io.Writer) error) (string, error) {
	dir, err := d.makePrivate(scratchDir)
	if err != nil {
		return "", err
	}
	out, err := os.CreateTemp(dir, "")
	if err != nil {
		return "", err
	}
	if err := errors.Join(fill(out), out.Chmod(mode), out.Sync(), out.Close()); err != nil {
		_ = os.Remove(out.Name())
		return "", err
	}
	return out.Name(), nil
}

// place renames a file from outside root to name.
func place(root *os.Root, source, name string) error {
	dir, err := root.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	err = unix.Renameat(unix.AT_FDCWD, source, int(dir.Fd()), filepath.Base(name))
	if errors.Is(err, unix.EXDEV) {
		err = copyAcross(root, source, name)
	}
	if err != nil {
		return err
	}
	return dir.Sync()
}

// copyAcross serves a workspace on another disk. There a kill can leave a hidden part file, but never under name.
func copyAcross(root *os.Root, source, name string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	part := filepath.Join(filepath.Dir(name), ".remora-"+chat.NewToken()+".part")
	out, err := root.OpenFile(part, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = root.Remove(part) }()
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Chmod(info.Mode().Perm()), out.Sync(), out.Close()); err != nil {
		return err
	}
	return root.Rename(part, name)
}

// Adopt puts a finished file from a Scratch folder into the workspace at path,
// making parents. It replaces nothing: when another file has that name it takes
// "name-2.ext" and so on, and when that file has the same bytes it stands for
// this one, so a repeat after a crash adds nothing. The file arrives whole or
// not at all, and source may be gone afterwards. Call it inside Record.
func (w *Workspace) Adopt(source, path string) (string, error) {
	name, _, err := w.adopt(context.Background(), source, path, place)
	return name, err
}

// adopt also reports whether the file is new. moveIn gives it the free name that was found.
func (w *Workspace) adopt(ctx context.Context, source, path string, moveIn func(root *os.Root, source, name string) error) (name string, isNew bool, err error) {
	rel, err := w.resolveFor(path, writing)
	if err != nil {
		return "", false, err
	}
	own, err := w.dirs.exclusiveCopy(source, rel)
	if err != nil {
		return "", false, Explain(err, rel)
	}
	if own != source {
		defer os.Remove(own)
	}
	err = w.withNames(ctx, func(root *os.Root) error {
		if err := root.MkdirAll(filepath.Dir(rel), 0o755); err != nil {
			return Explain(err, filepath.Dir(rel))
		}
		ext := filepath.Ext(rel)
		for n, next := 2, rel; ; n++ {
			if err := w.rules.check(next, writing); err != nil {
				return err
			}
			if _, err := root.Lstat(next); errors.Is(err, fs.ErrNotExist) {
				name, isNew = next, true
				return Explain(moveIn(root, own, name), name)
			} else if err != nil {
				return Explain(err, next)
			}
			if sameBytes(w, own, next) {
				name = next
				return nil
			}
			next = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(rel, ext), n, ext)
		}
	})
	return name, isNew, err
}

// WriteBeside is Adopt for bytes.
func (w *Workspace) WriteBeside(path string, content []byte) (string, error) {
	temp, err := w.dirs.writeTemp(0o644, func(out io.Writer) error {
		_, err := out.Write(content)
		return err
	})
	if err != nil {
		return "", Explain(err, "")
	}
	defer os.Remove(temp)
	return w.Adopt(temp, path)
}

// exclusiveCopy returns a source that nothing else can reach, or else a copy of it. Name is for errors.
func (d *folders) exclusiveCopy(source, name string) (string, error) {
	// A confined program wrote the source's folder, and may have left a link there.
	in, err := os.OpenFile(source, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer in.Close()
	var st unix.Stat_t
	if err := unix.Fstat(int(in.Fd()), &st); err != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return "", locales.New("workspace.not_file").Code("Path", name)
	}
	if st.Nlink == 1 && strings.HasPrefix(source, d.scratch()+"/") && in.Chmod(0o644) == nil && in.Sync() == nil {
		return source, nil
	}
	return d.writeTemp(0o644, func(out io.Writer) error {
		_, err := io.Copy(out, in)
		return err
	})
}

// sameBytes compares a file outside the workspace with one that this view can read.
func sameBytes(w *Workspace, source, name string) bool {
	a, err := os.OpenFile(source, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer a.Close()
	b, err := w.Open(name)
	if err != nil {
		return false
	}
	defer b.Close()
	left, right := make([]byte, 64<<10), make([]byte, 64<<10)
	for {
		n, err := io.ReadFull(a, left)
		m, _ := io.ReadFull(b, right)
		if string(left[:n]) != string(right[:m]) {
			return false
		}
		if err != nil {
			return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}
