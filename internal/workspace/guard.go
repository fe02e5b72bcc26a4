package workspace

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"remora/locales"
)

const (
	// mostLeases bounds the descriptors that a workspace holds open.
	mostLeases = 256
	leaseCheck = 25 * time.Millisecond
	// leasePatience is less than the 45 s after which the kernel lets a waiting writer through.
	leasePatience = 30 * time.Second
	copyPiece     = 32 << 20
)

var errStopped = locales.New("undo.stopped_for")

// guard knows who, in this process, may be changing the workspace. While anyone may, it holds
// a lease on each uncopied file, so that a write in place waits until a copy has been made.
type guard struct {
	mu sync.Mutex
	// call holds the write lock.
	call *Call
	// refused are the files for whose sake call was stopped.
	refused []string
	// programs are the background programs whose claims remain, by the claim's name.
	programs map[string]*program
	leases   map[digest]*lease
}

type lease struct {
	cancel context.CancelFunc
	// look has it check for a writer at once.
	look chan struct{}
	done chan struct{}
	// intact means that nobody has been let through to write. It may be read once done is closed.
	intact bool
}

func (l *lease) end() (intact bool) {
	if l == nil {
		return false
	}
	l.cancel()
	<-l.done
	return l.intact
}

func (g *guard) running() []*program {
	return slices.DeleteFunc(slices.Collect(maps.Values(g.programs)), func(p *program) bool { return p.ended })
}

func (g *guard) busy() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.call != nil || len(g.running()) > 0
}

func (g *guard) current() *Call {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.call
}

func (g *guard) enter(call *Call) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.call, g.refused = call, nil
}

// leave ends a call, and returns the files that it was stopped from changing.
func (g *guard) leave() (refused []string) {
	g.change(func() { g.call, refused = nil, g.refused })
	return refused
}

// change alters who is writing, and ends the leases if nobody is left.
func (g *guard) change(alter func()) {
	var leases map[digest]*lease
	g.mu.Lock()
	alter()
	if g.call == nil && len(g.running()) == 0 {
		leases, g.leases = g.leases, nil
	}
	g.mu.Unlock()
	for _, l := range leases {
		l.end()
	}
}

// approved returns the paths that may change with no copy kept: the call's or, between calls, any program's.
func (g *guard) approved(betweenCalls bool) (paths []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.call != nil && !betweenCalls {
		return g.call.Approved
	}
	for _, p := range g.running() {
		paths = append(paths, p.call.Approved...)
	}
	return paths
}

// drain returns once every writer that has come so far is dealt with. One that would not wait has failed, and can try again.
func (g *guard) drain() {
	g.mu.Lock()
	leases := slices.Collect(maps.Values(g.leases))
	g.mu.Unlock()
	// The second look is taken only when the first has had its outcome.
	for _, l := range slices.Concat(leases, leases) {
		select {
		case l.look <- struct{}{}:
		case <-l.done:
		}
	}
}

// unlease ends a file's lease, and reports whether it had one that kept all writers out.
func (g *guard) unlease(id digest) (intact bool) {
	g.mu.Lock()
	l := g.leases[id]
	delete(g.leases, id)
	g.mu.Unlock()
	return l.end()
}

// lease guards the file that is held under id, and that people know as path.
func (w *Workspace) lease(id digest, path string) error {
	g := &w.guard
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.leases[id] != nil, g.call == nil && len(g.running()) == 0:
		return nil
	case len(g.leases) >= mostLeases:
		return errors.ErrUnsupported
	}
	file, err := openHeld(w.held(id))
	if err != nil {
		return err
	}
	if err := takeLease(file); err != nil {
		return errors.Join(err, file.Close())
	}
	ctx, cancel := context.WithCancel(context.Background())
	l := &lease{cancel: cancel, look: make(chan struct{}), done: make(chan struct{})}
	if g.leases == nil {
		g.leases = map[digest]*lease{}
	}
	g.leases[id] = l
	go func() {
		defer close(l.done)
		defer file.Close()
		defer endLease(file)
		l.intact = w.standGuard(ctx, l.look, file, id, path)
	}()
	return nil
}

// standGuard returns when ctx ends, or a copy has taken the held link's place.
func (w *Workspace) standGuard(ctx context.Context, look <-chan struct{}, file *os.File, id digest, path string) (intact bool) {
	for !leaseWanted(file) {
		select {
		case <-ctx.Done():
			return true
		case <-look:
		case <-time.After(leaseCheck):
		}
	}
	defer outlive(file)()
	refuse := sync.OnceFunc(func() { w.refuse(path) })
	late := time.AfterFunc(leasePatience, refuse)
	// The writer goes on when the lease ends, so the copy is finished even if ctx ends first.
	err := w.holdCopy(file, id)
	if late.Stop() && err == nil {
		return false
	}
	for refuse(); ; {
		select {
		case <-ctx.Done():
			return true
		case <-look:
		}
	}
}

// outlive keeps a lease for a moment after the bot is killed, so that the waiting writer is killed too before it gets through.
func outlive(leased *os.File) (end func()) {
	holder := exec.Command("/bin/sh", "-c", "read -r _; sleep 3")
	holder.Env, holder.ExtraFiles = []string{"PATH=/usr/bin:/bin"}, []*os.File{leased}
	if _, err := holder.StdinPipe(); err != nil || holder.Start() != nil {
		return func() {}
	}
	return func() { _, _ = holder.Process.Kill(), holder.Wait() }
}

// holdCopy holds a copy of a file under id. Where the disk can share blocks, the kernel does so.
func (w *Workspace) holdCopy(file *os.File, id digest) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !w.roomToCopy(info.Size(), w.Spare()) {
		return errNoRoom
	}
	temp, err := w.stage(0o600, func(out io.Writer) (err error) {
		for err == nil {
			if _, err = io.CopyN(out, file, copyPiece); err == nil && w.Spare() == 0 {
				return errNoRoom
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	return os.Rename(temp, w.held(id))
}

// refuse stops everyone who may be the one waiting to write path, since the kernel does not say who is.
func (w *Workspace) refuse(path string) {
	g, reason := &w.guard, errStopped.Code("Path", path)
	g.mu.Lock()
	call, programs := g.call, g.running()
	g.refused = append(g.refused, path)
	g.mu.Unlock()
	if call != nil && call.Stop != nil {
		call.Stop(reason)
	}
	for _, p := range programs {
		if call == nil {
			// Without the note, starting it again only stops it again.
			_ = w.noteStake(p.call, Stake{Paths: []string{path}})
		}
		p.Kill(reason)
	}
}
