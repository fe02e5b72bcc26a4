// Package kernel keeps a sandboxed ipykernel for each chat that is using one.
package kernel

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/internal/sandbox"
	"remora/internal/workspace"
	"remora/tools/data/notebook"
)

const (
	usualIdle = 15 * time.Minute
	// leastIdle is how long a kernel keeps its memory although another job waits for it.
	leastIdle = 20 * time.Second
)

// Pool is safe for concurrent use once its fields are set.
type Pool struct {
	Sandbox *sandbox.Sandbox
	// Idle is how long an unused kernel stays; zero means 15 minutes.
	Idle time.Duration

	mu    sync.Mutex
	slots map[key]*slot
}

// key tells a chat's two kernels apart.
type key struct {
	chat  chat.ID
	apart bool
}

// slot is a chat's place for a kernel. Holding turn gives the right to touch the rest.
type slot struct {
	turn   chan struct{}
	kernel *kernel
	used   time.Time
}

// Call is code to run.
type Call struct {
	Chat      chat.ID
	Workspace *workspace.Workspace
	Code      string
	Timeout   time.Duration
	// Queued and Printed, if set, hear the place in line for memory, and text as it is printed.
	Queued  func(place int)
	Printed func(text string)
	// Existing fails with ErrNotRunning rather than start a kernel.
	Existing bool
	// Apart uses a second kernel, which neither sees the workspace nor loads code from it. File rules imply it.
	Apart bool
}

// Reply is what code produced. A Python exception is an output, not a Go error.
type Reply struct {
	Outputs []notebook.Output
	// Count is the cell's number, as JSON.
	Count []byte
	// Restarted means that an earlier kernel's variables are gone.
	Restarted bool
}

// ErrNotRunning answers a Call for an existing kernel.
var ErrNotRunning = errors.New("the Python kernel is not running, so it has no variables; any earlier ones are gone")

func (p *Pool) slot(id key) *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots == nil {
		p.slots = map[key]*slot{}
	}
	if p.slots[id] == nil {
		p.slots[id] = &slot{turn: make(chan struct{}, 1)}
	}
	return p.slots[id]
}

// Run runs code in the chat's kernel. At the timeout, or when ctx ends, the code
// is interrupted; if that does not stop it, the kernel is ended.
func (p *Pool) Run(ctx context.Context, call Call) (reply Reply, err error) {
	call.Apart = call.Apart || call.Workspace.Ruled()
	s := p.slot(key{call.Chat, call.Apart})
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return reply, context.Cause(ctx)
	}
	defer func() {
		s.used = time.Now()
		<-s.turn
	}()
	restarted := false
	if !s.kernel.alive() {
		if call.Existing {
			return reply, ErrNotRunning
		}
		if s.kernel, err = p.start(ctx, call); err != nil {
			return reply, err
		}
		go p.reap(s, s.kernel)
		restarted = !call.Apart && hadOne(call.Workspace)
	}
	reply, err = s.kernel.run(ctx, call)
	reply.Restarted = restarted
	return reply, err
}

// hadOne reports whether the chat has had a kernel before, under this process or an earlier one.
func hadOne(ws *workspace.Workspace) bool {
	dir, _ := ws.Private("kernel")
	mark := filepath.Join(dir, "started")
	_, err := os.Stat(mark)
	_ = os.WriteFile(mark, nil, 0o600)
	return err == nil
}

func (p *Pool) reap(s *slot, k *kernel) {
	idle := cmp.Or(p.Idle, usualIdle)
	tick := time.NewTicker(min(idle, 500*time.Millisecond))
	defer tick.Stop()
	for {
		select {
		case <-k.process.Done():
			return
		case <-tick.C:
		}
		select {
		case s.turn <- struct{}{}:
			if unused := time.Since(s.used); unused > idle || unused > leastIdle && p.Sandbox.Budget.Wanted() {
				k.kill()
			}
			<-s.turn
		default:
		}
	}
}

// Running reports whether a chat has a kernel, or a call that is about to start one.
func (p *Pool) Running(id chat.ID) bool {
	s := p.slot(key{chat: id})
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		return s.kernel.alive()
	default:
		return true
	}
}

// Stop ends a chat's kernels, after their present calls.
func (p *Pool) Stop(id chat.ID) {
	p.slot(key{chat: id}).stop()
	p.slot(key{chat: id, apart: true}).stop()
}

func (s *slot) stop() {
	s.turn <- struct{}{}
	if s.kernel != nil {
		s.kernel.kill()
	}
	<-s.turn
}

// Close ends every kernel.
func (p *Pool) Close() {
	p.mu.Lock()
	slots := slices.Collect(maps.Values(p.slots))
	p.mu.Unlock()
	for _, s := range slots {
		s.stop()
	}
}
