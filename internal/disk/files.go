package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// WriteWhole replaces path with a private file that fill writes, whole or not at all.
// Until then the file lies beside path, under a name made from pattern.
func WriteWhole(path, pattern string, fill func(*os.File) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), pattern)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(fill(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// RemoveAll is os.RemoveAll, for a clean path, that read-only folders do not stop.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	return RemoveAllIn(parent, filepath.Base(path))
}

// RemoveAllIn is root.RemoveAll that read-only folders do not stop.
func RemoveAllIn(root *os.Root, path string) error {
	err := root.RemoveAll(path)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if info, statErr := root.Lstat(path); statErr != nil || !info.IsDir() {
		return err
	}
	makeWritable(root, path)
	return root.RemoveAll(path)
}

// makeWritable opens up a folder and all folders in it. It cannot use fs.WalkDir, which refuses names that are not UTF-8.
func makeWritable(root *os.Root, path string) {
	_ = root.Chmod(path, 0o700)
	dir, err := root.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return
	}
	entries, _ := dir.ReadDir(-1)
	dir.Close()
	for _, entry := range entries {
		if entry.IsDir() {
			makeWritable(root, filepath.Join(path, entry.Name()))
		}
	}
}
