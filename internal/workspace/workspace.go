// Package workspace holds a chat's files, confines paths to them, and records
// changes so that they can be undone.
package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"remora/locales"
)

const (
	scratchDir = "tmp"
	// ArtifactsDir is in the data folder. Each chat's folder there counts against its quota.
	ArtifactsDir = "artifacts"
)

// Workspace is safe for concurrent use.
type Workspace struct {
	*shared
	rules []Rules
	guest bool
	call  *Call
}

// shared is what all views of a workspace have in common.
type shared struct {
	dir, private, artifacts string

	limits *Limits
	pool   bool
	gauge  gauge

	// lock is the write lock.
	lock   chan struct{}
	pinned bool
	// lockFile, if set, extends the lock to other processes; unlock frees it.
	lockFile string
	unlock   func()

	guard   guard
	namesMu sync.Mutex

	journalMu sync.Mutex
	// unswept counts the bytes saved since the journal was last pruned.
	unswept int64
}

// New returns the workspace at dir, which keeps what is not the chat's to see under private.
func New(dir, private string) *Workspace {
	return &Workspace{shared: &shared{dir: dir, private: private, limits: new(DefaultLimits()), lock: make(chan struct{}, 1)}}
}

// Dir is the workspace's absolute path, the same inside a sandbox. Root creates it.
func (w *Workspace) Dir() string { return w.dir }

// Private returns, creating it, a folder of the chat's that no tool's path and no sandbox reaches.
func (w *Workspace) Private(name string) (string, error) {
	w.MakeRoom()
	dir := filepath.Join(w.private, name)
	return dir, Explain(os.MkdirAll(dir, 0o700), "")
}

// Scratch makes an empty folder outside the workspace, on the same disk. The caller removes it.
func (w *Workspace) Scratch() (string, error) {
	parent, err := w.Private(scratchDir)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "")
	return dir, Explain(err, "")
}

// Resolve turns a path from a model or a person into a clean relative one for Root.
func (w *Workspace) Resolve(path string) (string, error) {
	rel := filepath.Clean(path)
	if filepath.IsAbs(rel) {
		rel, _ = filepath.Rel(w.dir, rel)
	}
	if !filepath.IsLocal(rel) || strings.ContainsRune(rel, 0) {
		return "", locales.New("workspace.outside").Code("Path", path)
	}
	return rel, nil
}

// Open opens a regular file for reading. A pipe, a device or a folder is an error.
func (w *Workspace) Open(path string) (*os.File, error) {
	rel, err := w.Resolve(path)
	if err != nil {
		return nil, err
	}
	if err := w.check(rel, reading); err != nil {
		return nil, err
	}
	root, err := w.openRoot()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	opened, _, err := openRegular(root, rel)
	return opened, Explain(err, path)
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

// Real returns where a resolved path leads once the links on it are followed. The path need not exist.
func (w *Workspace) Real(rel string) (string, error) {
	top, err := filepath.EvalSymlinks(w.dir)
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
	switch {
	case path == "":
		return locales.New("workspace.failed").With("Reason", reason(cause))
	case errors.Is(cause, fs.ErrNotExist):
		return locales.New("workspace.missing").Code("Path", path)
	case strings.Contains(cause.Error(), "escapes from parent"): // os does not export this error
		return locales.New("workspace.outside").Code("Path", path)
	}
	return locales.New("workspace.unusable").Code("Path", path).With("Reason", reason(cause))
}

func reason(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	return err.Error()
}
