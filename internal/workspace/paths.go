package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"remora/locales"
)

// Resolve turns a path from a model or a person into a clean relative one for Root.
func (w *Workspace) Resolve(path string) (string, error) {
	rel := filepath.Clean(path)
	if filepath.IsAbs(rel) {
		rel, _ = filepath.Rel(w.dirs.files, rel)
	}
	if !filepath.IsLocal(rel) || strings.ContainsRune(rel, 0) {
		return "", locales.New("workspace.outside").Code("Path", path)
	}
	return rel, nil
}

// Real returns where a resolved path leads once the links on it are followed. The path need not exist.
func (w *Workspace) Real(rel string) (string, error) { return w.dirs.followLinks(rel) }

func (d *folders) followLinks(rel string) (string, error) {
	top, err := filepath.EvalSymlinks(d.files)
	if err != nil {
		return rel, nil // no folder yet, so no links
	}
	for known, rest := rel, ""; ; known, rest = filepath.Dir(known), filepath.Join(filepath.Base(known), rest) {
		if target, err := filepath.EvalSymlinks(filepath.Join(top, known)); err == nil || known == "." {
			target, _ = filepath.Rel(top, target)
			if !filepath.IsLocal(target) {
				return "", locales.New("workspace.outside").Code("Path", rel)
			}
			return filepath.Join(target, rest), nil
		}
	}
}

// Names returns what the operator's rules must see of a path: the path resolved
// and, last, where its links lead.
func (w *Workspace) Names(path string) ([]string, error) {
	rel, err := w.Resolve(path)
	if err != nil {
		return nil, err
	}
	target, err := w.Real(rel)
	return slices.Compact([]string{rel, target}), err
}

// Open opens a regular file for reading. A pipe, a device or a folder is an error.
func (w *Workspace) Open(path string) (*os.File, error) {
	file, _, err := w.OpenInfo(path)
	return file, err
}

// OpenInfo is Open that also returns the file's size and time.
func (w *Workspace) OpenInfo(path string) (*os.File, fs.FileInfo, error) {
	rel, err := w.resolveFor(path, reading)
	if err != nil {
		return nil, nil, err
	}
	root, err := w.dirs.openRoot()
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	opened, info, err := openRegular(root, rel)
	return opened, info, Explain(err, path)
}

// openRegular checks what it has opened, so that a pipe swapped in cannot block it.
func openRegular(root *os.Root, path string) (*os.File, fs.FileInfo, error) {
	opened, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := opened.Stat()
	if err != nil || !info.Mode().IsRegular() {
		opened.Close()
		return nil, nil, locales.New("workspace.not_file").Code("Path", path)
	}
	return opened, info, nil
}

// Explain rewords the failure of a file operation on path, if there is one, without the host's folders.
func Explain(err error, path string) error {
	cause := err
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		cause = failed.Err
	} else if failed, ok := errors.AsType[*os.LinkError](err); ok {
		cause = failed.Err
	} else if _, ok := errors.AsType[syscall.Errno](err); !ok {
		return err
	}
	reason := cause.Error()
	if errno, ok := errors.AsType[syscall.Errno](cause); ok {
		reason = errno.Error()
	}
	switch {
	case errors.Is(cause, syscall.ENOSPC):
		// As the system's words, it would pass for a failure that waiting cannot mend.
		return ErrDiskFull
	case path == "":
		return locales.New("workspace.failed").With("Reason", reason)
	case errors.Is(cause, fs.ErrNotExist):
		return locales.New("workspace.missing").Code("Path", path)
	case strings.Contains(cause.Error(), "escapes from parent"): // os does not export this error
		return locales.New("workspace.outside").Code("Path", path)
	}
	return locales.New("workspace.unusable").Code("Path", path).With("Reason", reason)
}
