package workspace

import (
	"fmt"
	"runtime"
	"testing"

	"remora/internal/chat"
)

func TestASetForgetsOnlyWorkspacesThatNobodyHolds(t *testing.T) {
	set := NewSet(t.TempDir())
	held := set.Open("held").ForGuest(true)
	for i := range 3 * len(set.recent) {
		set.Open(chat.ID(fmt.Sprint(i)))
	}
	runtime.GC()
	if set.Open("held").shared != held.shared {
		t.Error("a workspace in use was opened again with another lock")
	}
	set.mu.Lock()
	defer set.mu.Unlock()
	alive := 0
	for _, w := range set.open {
		if w.Value() != nil {
			alive++
		}
	}
	if want := len(set.recent) + 1; alive != want {
		t.Errorf("%d workspaces are in memory, want %d", alive, want)
	}
	runtime.KeepAlive(held)
}
