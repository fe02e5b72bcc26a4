package media

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"remora/internal/workspace"
)

// scratch is the folder in which a job's programs run and write. It is made when first needed.
// A program may leave anything there, so the bot follows no link out of it.
type scratch struct {
	workspace *workspace.Workspace
	dir       string
	names     int
}

func (s *scratch) create() (err error) {
	if s.dir == "" {
		s.dir, err = s.workspace.Scratch()
	}
	return err
}

func (s *scratch) path(name string) string { return filepath.Join(s.dir, name) }

// newName returns a file name that needs no quoting anywhere.
func (s *scratch) newName(format string) string {
	s.names++
	return "f" + strconv.Itoa(s.names) + "." + cmp.Or(format, "bin")
}

func (s *scratch) open(name string, flag int) (*os.File, error) {
	if err := s.create(); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, flag, 0o666)
}

func (s *scratch) write(name string, content io.Reader) error {
	out, err := s.open(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}

// link gives a name in the folder to a file elsewhere.
func (s *scratch) link(target, name string) error {
	if err := s.create(); err != nil {
		return err
	}
	return os.Symlink(target, s.path(name))
}

// size returns the size of a file that a program should have made.
func (s *scratch) size(name string) (int64, error) {
	info, err := os.Lstat(s.path(name))
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, fmt.Errorf("the result %s is not an ordinary file", name)
	}
	return info.Size(), nil
}
