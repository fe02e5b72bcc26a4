package kernel

import "remora/internal/chat"

// Running reports whether a chat has a kernel, or a call that is about to start one.
func (p *Pool) Running(id chat.ID) bool {
	s := p.slot(id)
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		return s.kernel.alive()
	default:
		return true
	}
}
