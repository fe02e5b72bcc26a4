// Package workspace holds a chat's files, confines paths to them, and records
// changes so that they can be undone.
package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"remora/internal/chat"
	"remora/locales"
)

// Set opens the workspaces of a data folder.
type Set struct {
	data string
	mu   sync.Mutex
	open map[chat.ID]*Workspace
}

// NewSet returns the workspaces under an absolute data folder.
func NewSet(data string) *Set { return &Set{data: data, open: map[chat.ID]*Workspace{}} }

// Open returns a chat's workspace. It touches no disk, so that a plain reply costs none.
func (s *Set) Open(id chat.ID) *Workspace {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[id] == nil {
		s.open[id] = New(filepath.Join(s.data, "workspaces", string(id)), filepath.Join(s.data, "private", string(id)))
	}
	return s.open[id]
}

// Workspace is safe for concurrent use.
type Workspace struct {
	dir, private string
	lock         chan struct{}
}

// New returns the workspace at dir, which keeps what is not the chat's to see under private.
func New(dir, private string) *Workspace {
	return &Workspace{dir: dir, private: private, lock: make(chan struct{}, 1)}
}

// Dir is the workspace's absolute path, the same inside a sandbox. Root creates it.
func (w *Workspace) Dir() string { return w.dir }

// Root opens the workspace for file operations that links cannot lead out of. The caller closes it.
func (w *Workspace) Root() (*os.Root, error) {
	if err := os.MkdirAll(w.dir, 0o755); err != nil {
		return nil, err
	}
	return os.OpenRoot(w.dir)
}

// Private returns, creating it, a folder of the chat's that no tool's path and no sandbox reaches.
func (w *Workspace) Private(name string) (string, error) {
	dir := filepath.Join(w.private, name)
	return dir, os.MkdirAll(dir, 0o700)
}

// Scratch makes an empty folder outside the workspace, on the same disk. The caller removes it.
func (w *Workspace) Scratch() (string, error) {
	parent, err := w.Private("tmp")
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "")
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
	root, err := w.Root()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(rel)
	switch {
	case os.IsNotExist(err):
		return nil, locales.New("workspace.missing").Code("Path", path)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, locales.New("workspace.not_file").Code("Path", path)
	}
	return root.Open(rel)
}

// Pin makes an existing workspace a chat's, as when the operator names a folder.
func (s *Set) Pin(id chat.ID, ws *Workspace) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[id] = ws
}
