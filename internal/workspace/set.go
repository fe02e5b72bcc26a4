package workspace

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"weak"

	"remora/internal/chat"
	"remora/internal/filelock"
)

// Set opens the workspaces of a data folder.
type Set struct {
	// Limits may be changed until the workspaces are in use.
	Limits Limits

	data   string
	shared bool

	mu sync.Mutex
	// open lets go of a workspace that nobody holds, so that a quiet chat costs no memory.
	open map[chat.ID]weak.Pointer[shared]
	// recent keeps the latest ones in memory anyway, so that their disk use is not counted again.
	recent [256]*shared
	next   int
	pinned map[chat.ID]*Workspace
}

// NewSet returns the workspaces under an absolute data folder.
func NewSet(data string) *Set {
	return &Set{Limits: DefaultLimits(), data: data, open: map[chat.ID]weak.Pointer[shared]{}, pinned: map[chat.ID]*Workspace{}}
}

// Share makes the write locks hold among processes. Call it before Open.
func (s *Set) Share() { s.shared = true }

// Open returns a chat's workspace. It touches no disk, so that a plain reply costs none.
func (s *Set) Open(id chat.ID) *Workspace {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w := s.pinned[id]; w != nil {
		return w
	}
	if held := s.open[id].Value(); held != nil {
		return newView(held)
	}
	in := func(folder string) string { return filepath.Join(s.data, folder, string(id)) }
	w := newWorkspace(folders{files: in("workspaces"), private: in("private"), artifacts: in(ArtifactsDir), limits: &s.Limits})
	if s.shared {
		w.locks.file = in(filepath.Join(filelock.Folder, "workspaces"))
	}
	s.open[id] = weak.Make(w.shared)
	s.recent[s.next] = w.shared
	s.next = (s.next + 1) % len(s.recent)
	// The cleanup holds the Set weakly, or recent would keep the workspace alive for ever.
	runtime.AddCleanup(w.shared, func(set weak.Pointer[Set]) { set.Value().forget(id) }, weak.Make(s))
	return w
}

func (s *Set) forget(id chat.ID) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[id].Value() == nil {
		delete(s.open, id)
	}
}

// Pin makes an existing workspace a chat's, as when the operator names a folder.
// No chat is there to undo in, so its files are not copied into checkpoints.
func (s *Set) Pin(id chat.ID, ws *Workspace) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ws.pinned = true
	s.pinned[id] = ws
}

// Largest returns the chat whose files take the most room, and how much.
func (s *Set) Largest() (id chat.ID, size int64) {
	entries, _ := os.ReadDir(filepath.Join(s.data, "workspaces"))
	for _, entry := range entries {
		name := chat.ID(entry.Name())
		if total := s.Open(name).dirs.size(); total > size {
			id, size = name, total
		}
	}
	return id, size
}
