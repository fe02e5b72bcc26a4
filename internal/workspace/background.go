package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"remora/internal/chat"
	"remora/internal/filelock"
	"remora/locales"
)

// claimsDir holds a claim for each background program, locked while the program lives. It
// stays until a checkpoint has seen the program's last change, through a crash too.
const claimsDir = "claims"

// Program is something that a call starts and that may change files after the call has ended.
type Program struct {
	Name string
	// Resident marks one that serves later calls too, as a kernel does. Undo leaves it running.
	Resident bool
	// Writing lists the paths that it is known to write.
	Writing func() []string
	// Mapped lists those that it writes through memory, which need not change their times.
	Mapped func() []string
	// Stop ends it as a person would, and waits. Kill ends it for a reason, and does not wait.
	Stop func()
	Kill func(reason error)
}

type program struct {
	Program
	call  *Call
	ended bool
}

// claim says that changes made outside any call are a run's.
type claim struct {
	owner
	Resident bool `json:"resident,omitempty"`

	name  string
	alive bool
	// program is nil if another process started it.
	program *program
	writing []string
}

var claimCount atomic.Uint32

// Background makes a program's changes, from now until end is called, those of the call that started it.
// Call end when the program has gone. Outside that call's Record it does nothing, and end is nil.
func (w *Workspace) Background(p Program) (end func(), err error) {
	g := &w.guard
	g.mu.Lock()
	defer g.mu.Unlock()
	if w.call == nil || g.call != w.call {
		return nil, nil
	}
	c := claim{owner: owner{w.call.run, w.call.Conversation, time.Now()}, Resident: p.Resident}
	name := fmt.Sprintf("%020d-%010d-%s", c.Started.UnixNano(), claimCount.Add(1), chat.NewToken())
	path := w.dirs.checkpoints(claimsDir, name)
	unlock, err := filelock.Take(context.Background(), path)
	if err != nil {
		return nil, Explain(err, "")
	}
	raw, err := json.Marshal(c)
	if err := errors.Join(err, os.WriteFile(path, raw, 0o600)); err != nil {
		unlock()
		return nil, Explain(err, "")
	}
	started := &program{Program: p, call: w.call}
	g.programs[name] = started
	return func() {
		unlock()
		g.change(func() { started.ended = true })
		w.History().catchUp()
	}, nil
}

// catchUp takes a checkpoint unless someone holds the write lock. Then, or if it fails, the next one does the work.
func (h *History) catchUp() {
	if !h.locks.tryLockWrite() {
		return
	}
	defer h.locks.unlockWrite()
	if h.dirs.hasJournal() {
		_ = h.withJournal(context.Background(), func(j *journal) error {
			_, err := j.checkpoint(context.Background(), nil)
			return err
		})
	}
}

// claims lists the claims, the likeliest author of a change first: the latest program that is not resident.
func (g *guard) claims() (claims []claim) {
	entries, _ := os.ReadDir(g.dirs.checkpoints(claimsDir))
	for _, e := range slices.Backward(entries) {
		c := claim{name: e.Name()}
		path := g.dirs.checkpoints(claimsDir, e.Name())
		raw, _ := os.ReadFile(path)
		if json.Unmarshal(raw, &c) != nil {
			_ = os.Remove(path)
			continue
		}
		unlock, err := filelock.Take(noWait(), path)
		c.alive = err != nil
		if !c.alive {
			unlock()
		}
		g.mu.Lock()
		c.program = g.programs[c.name]
		g.mu.Unlock()
		claims = append(claims, c)
	}
	resident := slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return !c.Resident })
	return append(slices.DeleteFunc(claims, func(c claim) bool { return c.Resident }), resident...)
}

// mapped returns the files that this process's programs write through memory.
func (g *guard) mapped() map[string]bool {
	g.mu.Lock()
	programs := g.running()
	g.mu.Unlock()
	paths := map[string]bool{}
	// A resident program has a claim for each call that it served, and need be asked only once.
	residentSeen := false
	for _, p := range programs {
		if p.Mapped == nil || p.Resident && residentSeen {
			continue
		}
		residentSeen = residentSeen || p.Resident
		for _, path := range p.Mapped() {
			paths[path] = true
		}
	}
	return paths
}

func (g *guard) dropClaim(c claim) {
	_ = os.Remove(g.dirs.checkpoints(claimsDir, c.name))
	g.change(func() { delete(g.programs, c.name) })
}

// author returns the claim that a change belongs to, or nil for the open call's. No system says who
// wrote a file, so this goes by what programs have open and what their commands name.
func author(claims []claim, path string, c change, open bool, call *Call) (by *claim, sure bool) {
	// Taking a change from a call makes its undo incomplete, which needs better evidence.
	sure = open && call != nil && call.mentions(path)
	if sure || open && (call == nil || c.After.Kind == absent) {
		return nil, sure
	}
	if i := slices.IndexFunc(claims, func(c claim) bool { return slices.Contains(c.writing, path) }); i >= 0 {
		return &claims[i], true
	}
	if open {
		// A tool that only adds a finished file holds the lock for a moment.
		return nil, call.OnlyAdds && !call.RunsCode
	}
	named := slices.IndexFunc(claims, func(c claim) bool { return c.program != nil && c.program.call.mentions(path) })
	return &claims[max(named, 0)], named >= 0
}

// mentions reports whether a call's arguments mention a file.
func (c *Call) mentions(path string) bool {
	name := filepath.Base(path)
	inWord := func(b byte) bool {
		return b == '_' || b == '-' || b == '.' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
	}
	for text := c.Text; ; {
		before, after, found := strings.Cut(text, name)
		if !found {
			return under(c.Removes, path) || under(c.Replaces, path) || slices.Contains(c.Rewrites, path)
		}
		if (before == "" || !inWord(before[len(before)-1])) && (after == "" || !inWord(after[0])) {
			return true
		}
		text = after
	}
}

// stopPrograms ends the programs that a run left running, and returns their names.
func (g *guard) stopPrograms(run string) (names []string, err error) {
	theirs := slices.DeleteFunc(g.claims(), func(c claim) bool { return c.Run != run || !c.alive || c.Resident })
	if slices.ContainsFunc(theirs, func(c claim) bool { return c.program == nil }) {
		return nil, locales.New("undo.still_running")
	}
	for _, c := range theirs {
		c.program.Stop()
		names = append(names, c.program.Name)
	}
	return names, nil
}
