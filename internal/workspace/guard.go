package workspace

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"remora/locales"
)

var errStopped = locales.New("undo.stopped_for")

// guard knows who, in this process, may be changing the workspace. While anyone may, it holds
// a lease on each uncopied file, so that a write in place waits until a copy has been made.
type guard struct {
	dirs *folders

	mu sync.Mutex
	// call holds the write lock.
	call *Call
	// refused are the files that call was stopped from changing.
	refused []string
	// programs are the background programs whose claims remain, by the claim's name.
	programs map[string]*program
	leases   map[digest]*lease
}

func (g *guard) running() []*program {
	return slices.DeleteFunc(slices.Collect(maps.Values(g.programs)), func(p *program) bool { return p.ended })
}

func (g *guard) idle() bool { return g.call == nil && len(g.running()) == 0 }

func (g *guard) busy() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.idle()
}

func (g *guard) current() *Call {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.call
}

func (g *guard) enter(call *Call) { g.change(func() { g.call, g.refused = call, nil }) }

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
	if g.idle() {
		leases, g.leases = g.leases, map[digest]*lease{}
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

// refuse stops everyone who may be the one waiting to write path, since the kernel does not say who is.
func (g *guard) refuse(path string) {
	reason := errStopped.Code("Path", path)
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
			_ = g.dirs.saveStake(p.call, Stake{Paths: []string{path}})
		}
		p.Kill(reason)
	}
}

const (
	// mostLeases bounds the descriptors that a workspace holds open.
	mostLeases = 256
	leaseCheck = 25 * time.Millisecond
	// leaseTimeout is less than the 45 s after which the kernel lets a waiting writer through.
	leaseTimeout = 30 * time.Second
)

// lease is a goroutine that holds back writers of one held file.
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

// lease guards the file that is held under id, and that people know as path.
func (h heldFiles) lease(id digest, path string) error {
	g := &h.guard
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.leases[id] != nil, g.idle():
		return nil
	case len(g.leases) >= mostLeases:
		return errors.ErrUnsupported
	}
	file, err := openHeld(h.path(id))
	if err != nil {
		return err
	}
	if err := takeLease(file); err != nil {
		return errors.Join(err, file.Close())
	}
	ctx, cancel := context.WithCancel(context.Background())
	l := &lease{cancel: cancel, look: make(chan struct{}), done: make(chan struct{})}
	g.leases[id] = l
	go func() {
		defer close(l.done)
		defer file.Close()
		defer endLease(file)
		l.intact = h.awaitWriter(ctx, l.look, file, id, path)
	}()
	return nil
}

// awaitWriter waits for a writer, and copies the file before letting it through. If no copy
// can be made, it stops the writer and keeps the lease until ctx ends.
func (h heldFiles) awaitWriter(ctx context.Context, look <-chan struct{}, file *os.File, id digest, path string) (intact bool) {
	for !leaseWanted(file) {
		select {
		case <-ctx.Done():
			return true
		case <-look:
		case <-time.After(leaseCheck):
		}
	}
	defer keepLeaseIfKilled(file)()
	refuse := sync.OnceFunc(func() { h.guard.refuse(path) })
	late := time.AfterFunc(leaseTimeout, refuse)
	// The writer goes on when the lease ends, so the copy is finished even if ctx ends first.
	err := h.addCopy(file, id)
	if late.Stop() && err == nil {
		return false
	}
	refuse()
	for {
		select {
		case <-ctx.Done():
			return true
		case <-look:
		}
	}
}

// keepLeaseIfKilled keeps a lease for a moment after the bot is killed, so that the waiting writer is killed too before it gets through.
func keepLeaseIfKilled(leased *os.File) (end func()) {
	holder := exec.Command("/bin/sh", "-c", "read -r _; sleep 3")
	holder.Env, holder.ExtraFiles = []string{"PATH=/usr/bin:/bin"}, []*os.File{leased}
	if _, err := holder.StdinPipe(); err != nil || holder.Start() != nil {
		return func() {}
	}
	return func() { _, _ = holder.Process.Kill(), holder.Wait() }
}

// drain returns once every writer that has come so far is dealt with. One that would not wait has failed, and can try again.
func (g *guard) drain() {
	g.mu.Lock()
	leases := slices.Collect(maps.Values(g.leases))
	g.mu.Unlock()
	// Each lease is asked twice, since it takes the second request only once it has dealt with the first.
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
