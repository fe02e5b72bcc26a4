package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"remora/locales"
)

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
	rel, err := w.Resolve(path)
	if err != nil {
		return "", false, err
	}
	if err := w.rules.check(rel, writing); err != nil {
		return "", false, err
	}
	own, err := w.dirs.exclusiveCopy(source, rel)
	if err != nil {
		return "", false, Explain(err, rel)
	}
	if own != source {
		defer os.Remove(own)
	}
	unlock, err := w.locks.lockNames(ctx)
	if err != nil {
		return "", false, Explain(err, "")
	}
	defer unlock()
	root, err := w.dirs.openRoot()
	if err != nil {
		return "", false, err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(rel), 0o755); err != nil {
		return "", false, Explain(err, filepath.Dir(rel))
	}
	ext := filepath.Ext(rel)
	for n, name := 2, rel; ; n++ {
		if err := w.rules.check(name, writing); err != nil {
			return "", false, err
		}
		if _, err := root.Lstat(name); errors.Is(err, fs.ErrNotExist) {
			return name, true, Explain(moveIn(root, own, name), name)
		} else if err != nil {
			return "", false, Explain(err, name)
		}
		if sameBytes(w, own, name) {
			return name, false, nil
		}
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(rel, ext), n, ext)
	}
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
	if st.Nlink == 1 && strings.HasPrefix(source, filepath.Join(d.private, scratchDir)+"/") && in.Chmod(0o644) == nil && in.Sync() == nil {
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
