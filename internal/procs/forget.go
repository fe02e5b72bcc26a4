package procs

import (
	"slices"

	"remora/internal/chat"
)

// Forget stops a chat's processes, and drops them with their logs.
func (t *Table) Forget(id chat.ID) {
	theirs := t.List(id)
	for _, p := range theirs {
		if p.Info().Status == Running {
			p.Stop()
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.all = slices.DeleteFunc(t.all, func(p *Proc) bool { return slices.Contains(theirs, p) })
}
