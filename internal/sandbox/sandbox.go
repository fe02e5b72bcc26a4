// Package sandbox runs programs confined: system folders read-only, only the
// named folders besides, a clean environment and no outside network.
//
// It starts the running binary again as its helper, which this package's init
// recognises, so any binary that imports it works, tests included.
package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/locales"
)

// Command is a program to run confined.
type Command struct {
	// Args[0] is looked up on programs.Path unless it is absolute.
	Args []string
	// Dir is the working folder, within Read or Write.
	Dir string
	// Read and Write are the host's files and folders that it sees, under the same paths.
	// Links in these paths are followed, so name none that a command could have made.
	Read, Write []string
	// Env is added to the clean environment.
	Env []string
	// Chat, if set, lets it reach the ports of that chat's other commands.
	Chat chat.ID
	// Network lets it out, through the guard. It implies Listen.
	Network bool
	// Proxy, if set, serves its proxy requests in place of the guard, with or without Network.
	Proxy http.Handler
	// Listen lets it open TCP ports under Landlock, where they are the host's own.
	Listen bool
	// Timeout of zero means until the context ends.
	Timeout time.Duration
	// Memory limits its whole tree, in bytes; zero means the default.
	Memory int64
	// MaxOutput limits Stdout and Stderr together, in bytes; zero means no limit.
	MaxOutput int64
	// Watch, if set, runs beside it until ctx ends, and may kill it for a reason of its own.
	Watch func(ctx context.Context, kill func(error))

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// The limits at which a command is killed, for errors.Is.
var (
	ErrTimeout   = locales.New("sandbox.timeout")
	ErrMemory    = locales.New("sandbox.memory")
	ErrProcesses = locales.New("sandbox.processes")
	ErrOutput    = locales.New("sandbox.output")
)

// Kind is a way to confine.
type Kind string

// The kinds, strongest first.
const (
	Bubblewrap Kind = "bubblewrap"
	Landlock   Kind = "landlock"
	None       Kind = "none"
)

// Options configure a Sandbox. The zero value works.
type Options struct {
	// Kind forces one. If it does not work here, every command fails.
	Kind Kind
	// Proxy serves the HTTP and CONNECT requests of commands with Network.
	Proxy http.Handler
	// Read adds to the system folders. Hide is kept out of sight even inside them.
	Read, Hide []string
	// Memory is the default for a command's tree, in bytes.
	Memory int64
	// SharedMemory is what the Budget shares out, in bytes.
	SharedMemory int64
	// Processes limits a command's tree.
	Processes int
}

// Sandbox is safe for concurrent use.
type Sandbox struct {
	// Budget is shared by the heavy commands: encodes, browsers and kernels.
	Budget *Budget

	options Options
	view    func() view
	choice  func() choice

	mu     sync.Mutex
	groups map[chat.ID]*group
}

// choice is the kind in use, and why the stronger ones are not.
type choice struct {
	kind       Kind
	passedOver []string
	// unsized marks a bubblewrap too old to bound a tmpfs.
	unsized bool
	// trial marks the command that finds out whether the kind works.
	trial bool
	err   error
}

// New returns a sandbox. It starts nothing until first used.
func New(options Options) *Sandbox {
	options.Memory, options.Processes = cmp.Or(options.Memory, 768<<20), cmp.Or(options.Processes, 256)
	s := &Sandbox{options: options, groups: map[chat.ID]*group{}}
	s.Budget = NewBudget(Cost{Memory: cmp.Or(options.SharedMemory, 2<<30), Slots: max(1, runtime.GOMAXPROCS(0)/2)})
	s.view = sync.OnceValue(func() view { return newView(options.Read, options.Hide) })
	s.choice = sync.OnceValue(s.choose)
	return s
}

// Kind returns how commands are confined. The first call tries what works here.
func (s *Sandbox) Kind() Kind { return s.choice().kind }

// Check says why each stronger kind was passed over. The error is for a forced kind that does not work.
func (s *Sandbox) Check() (passed []string, err error) {
	return slices.Clone(s.choice().passedOver), s.choice().err
}

func (s *Sandbox) choose() choice {
	var passed []string
	for _, kind := range []Kind{Bubblewrap, Landlock} {
		if cmp.Or(s.options.Kind, kind) != kind {
			continue
		}
		c, err := s.probe(kind)
		if err == nil {
			c.passedOver = passed
			return c
		}
		if s.options.Kind == kind {
			return choice{kind: kind, err: locales.New("sandbox.broken").With("Kind", string(kind)).With("Reason", err.Error())}
		}
		passed = append(passed, fmt.Sprintf("%s: %v", kind, err))
	}
	return choice{kind: None, passedOver: passed}
}

// Run runs a command to its end and returns its exit status. The error is for
// what is not the program's own doing: it could not start, or was killed for a
// limit or by ctx. No process of its tree outlives the call.
func (s *Sandbox) Run(ctx context.Context, c Command) (exit int, err error) {
	p, err := s.Start(ctx, c)
	if err != nil {
		return 0, err
	}
	return p.Wait()
}
