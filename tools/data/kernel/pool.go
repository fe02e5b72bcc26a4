// Package kernel keeps a sandboxed ipykernel for each chat that is using one.
package kernel

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"remora/internal/chat"
	"remora/internal/sandbox"
	"remora/internal/workspace"
	"remora/tools/data/notebook"
)

// An unused kernel ends after usualIdle, or after leastIdle if another job waits for its memory.
const usualIdle, leastIdle = 15 * time.Minute, 20 * time.Second

// Pool is safe for concurrent use once its fields are set.
type Pool struct {
	Sandbox *sandbox.Sandbox

	slots sync.Map // a *slot for each slotKey
}

// slotKey tells a chat's two kernels apart.
type slotKey struct {
	chat     chat.ID
	isolated bool
}

// slot holds a chat's kernel, if it has one. The lock guards the other fields, and is held for a whole call.
type slot struct {
	lock   *semaphore.Weighted
	kernel *kernel
	used   time.Time
}

// Call is code to run.
type Call struct {
	Chat      chat.ID
	Workspace *workspace.Workspace
	Code      string
	Timeout   time.Duration
	// Queued, if set, is told the place in the queue for memory, and Printed each text as it is printed.
	Queued  func(place int)
	Printed func(text string)
	// MustBeRunning fails with ErrNotRunning rather than start a kernel.
	MustBeRunning bool
	// Isolated uses a second kernel, which neither sees the workspace nor loads code from it. File rules imply it.
	Isolated bool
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

func (p *Pool) slot(id slotKey) *slot {
	s, _ := p.slots.LoadOrStore(id, &slot{lock: semaphore.NewWeighted(1)})
	return s.(*slot)
}

// Run runs code in the chat's kernel. At the timeout, or when ctx ends, the code
// is interrupted; if that does not stop it, the kernel is ended.
func (p *Pool) Run(ctx context.Context, call Call) (reply Reply, err error) {
	call.Isolated = call.Isolated || call.Workspace.Ruled()
	s := p.slot(slotKey{call.Chat, call.Isolated})
	if s.lock.Acquire(ctx, 1) != nil {
		return reply, context.Cause(ctx)
	}
	defer func() {
		s.used = time.Now()
		s.lock.Release(1)
	}()
	restarted := false
	if !s.kernel.alive() {
		if call.MustBeRunning {
			return reply, ErrNotRunning
		}
		if s.kernel, err = p.start(ctx, call); err != nil {
			return reply, err
		}
		go p.stopWhenIdle(s, s.kernel)
		restarted = !call.Isolated && startedBefore(call.Workspace)
	}
	reply, err = s.kernel.run(ctx, call)
	reply.Restarted = restarted
	return reply, err
}

// startedBefore reports whether the chat has had a kernel before, under this process or an earlier one.
func startedBefore(ws *workspace.Workspace) bool {
	dir, _ := ws.Private("kernel")
	mark := filepath.Join(dir, "started")
	_, err := os.Stat(mark)
	_ = os.WriteFile(mark, nil, 0o600)
	return err == nil
}

func (p *Pool) stopWhenIdle(s *slot, k *kernel) {
	for {
		select {
		case <-k.process.Done():
			return
		case <-time.After(500 * time.Millisecond):
		}
		if s.lock.TryAcquire(1) {
			if unused := time.Since(s.used); unused > usualIdle || unused > leastIdle && p.Sandbox.Budget.Wanted() {
				k.kill()
			}
			s.lock.Release(1)
		}
	}
}

// Running reports whether a chat has a kernel, or a call that is about to start one.
func (p *Pool) Running(id chat.ID) bool {
	s := p.slot(slotKey{chat: id})
	if !s.lock.TryAcquire(1) {
		return true
	}
	defer s.lock.Release(1)
	return s.kernel.alive()
}

// Stop ends a chat's kernels, after their present calls.
func (p *Pool) Stop(id chat.ID) {
	p.slot(slotKey{chat: id}).stop()
	p.slot(slotKey{chat: id, isolated: true}).stop()
}

func (s *slot) stop() {
	_ = s.lock.Acquire(context.Background(), 1) // fails only when its context ends
	defer s.lock.Release(1)
	if s.kernel != nil {
		s.kernel.kill()
	}
}

// Close ends every kernel.
func (p *Pool) Close() {
	for _, s := range p.slots.Range {
		s.(*slot).stop()
	}
}
