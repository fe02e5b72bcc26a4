package workspace

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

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
	rel, err := w.Resolve(path)
	if err != nil {
		return err
	}
	if err := w.rules.check(rel, writing); err != nil {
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
