package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Adopt puts a finished file from a Scratch folder into the workspace at path,
// making parents. It replaces nothing: when another file has that name it takes
// "name-2.ext" and so on, and when that file has the same bytes it stands for
// this one, so a repeat after a crash adds nothing. Call it inside Record.
func (w *Workspace) Adopt(source, path string) (string, error) {
	rel, err := w.Resolve(path)
	if err != nil {
		return "", err
	}
	root, err := w.Root()
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(rel), 0o755); err != nil {
		return "", err
	}
	ext := filepath.Ext(rel)
	for n, name := 2, rel; ; n++ {
		if _, err := root.Lstat(name); errors.Is(err, fs.ErrNotExist) {
			return name, moveIn(root, source, name)
		} else if err != nil {
			return "", err
		}
		if w.sameBytes(source, name) {
			return name, nil
		}
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(rel, ext), n, ext)
	}
}

func moveIn(root *os.Root, source, name string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err = errors.Join(err, out.Sync(), out.Close()); err != nil {
		_ = root.Remove(name)
	}
	return err
}

func (w *Workspace) sameBytes(source, name string) bool {
	a, err := os.Open(source)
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
			return true
		}
	}
}
