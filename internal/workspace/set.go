package workspace

import (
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
	// recent holds the latest ones all the same, for their counts of disk use.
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
		return &Workspace{shared: held}
	}
	w := New(filepath.Join(s.data, "workspaces", string(id)), filepath.Join(s.data, "private", string(id)))
	w.limits, w.artifacts = &s.Limits, filepath.Join(s.data, ArtifactsDir, string(id))
	if s.shared {
		w.lockFile = filepath.Join(s.data, filelock.Folder, "workspaces", string(id))
	}
	s.open[id] = weak.Make(w.shared)
	s.recent[s.next], s.next = w.shared, (s.next+1)%len(s.recent)
	// A cleanup that held the Set would keep alive, through recent, what it waits for.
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
