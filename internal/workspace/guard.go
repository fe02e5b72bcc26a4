package workspace

import (
	"maps"
	"slices"
	"sync"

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
