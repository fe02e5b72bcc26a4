package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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

// RemoveAll is os.RemoveAll that read-only folders do not stop.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
