package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"remora/internal/programs"
)

// Process is a running command and all that it starts.
type Process struct {
	child
	proxy  *url.URL
	cancel context.CancelCauseFunc
	done   chan struct{}
	exit   int
	err    error
}

// child is a command as one kind of sandbox started it.
type child struct {
	tree *tree
	// tmp is its temporary folder, if that is on the host's disk.
	tmp string
	// kill ends the tree, and does nothing once it has ended.
	kill      func()
	interrupt func()
	// wait returns once the whole tree is gone.
	wait func() (exit int, err error)
}

// Start starts a command that lives until it exits, passes a limit, is killed,
// ctx ends or this program does. To talk to it, give it the ends of io.Pipe or
// os.Pipe; they stay the caller's to close, and output must be read for it to finish.
func (s *Sandbox) Start(ctx context.Context, c Command) (*Process, error) {
	if err := s.choice().err; err != nil {
		return nil, err
	}
	return s.start(ctx, s.choice(), c)
}

func (s *Sandbox) start(ctx context.Context, how choice, c Command) (*Process, error) {
	if err := s.complete(&c); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	p := &Process{cancel: cancel, done: make(chan struct{})}
	started := make(chan error, 1)
	go func() {
		// The signal for a parent's death follows the thread that forked, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		p.exit, p.err = s.supervise(ctx, how, c, p, func() { started <- nil })
		cancel(nil)
		close(p.done)
		if p.tree == nil {
			started <- p.err
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (s *Sandbox) complete(c *Command) (err error) {
	if len(c.Args) == 0 {
		return errors.New("no program was named")
	}
	if slices.ContainsFunc(slices.Concat(c.Args, c.Env, c.Read, c.Write, []string{c.Dir}), func(s string) bool { return strings.ContainsRune(s, 0) }) {
		return errors.New("a command cannot hold a NUL character")
	}
	if c.Network && c.Proxy == nil {
		c.Proxy = s.options.Proxy
		if c.Proxy == nil {
			return errors.New("this sandbox has no way to the network")
		}
	}
	c.Memory = cmp.Or(c.Memory, s.options.Memory)
	c.Listen = c.Listen || c.Network
	c.Args = slices.Clone(c.Args)
	if !filepath.IsAbs(c.Args[0]) {
		c.Args[0], err = programs.Find(c.Args[0])
	}
	return err
}

func (s *Sandbox) supervise(ctx context.Context, how choice, c Command, p *Process, started func()) (int, error) {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, ErrTimeout)
		defer cancel()
	}
	g, leave, err := s.join(c, how.kind)
	if err != nil {
		return 0, err
	}
	defer leave()
	proxyPort := 0
	if c.Proxy != nil {
		proxy, err := g.openProxy(ctx, c.Proxy)
		if err != nil {
			return 0, err
		}
		defer proxy.server.Close()
		c.Env = append(proxy.env(), c.Env...)
		proxyPort, p.proxy = proxy.port, proxy.url()
	}
	cmd := &exec.Cmd{Env: []string{}}
	release, err := connect(cmd, c, p.cancel)
	if err != nil {
		return 0, err
	}
	defer release()
	if how.kind == Bubblewrap {
		p.child, err = s.startBubblewrap(cmd, c, g, how)
	} else {
		p.child, err = s.startLauncher(cmd, c, g, how.kind, proxyPort)
	}
	if err != nil {
		return 0, err
	}
	defer g.add(p.tree)()
	defer context.AfterFunc(ctx, p.kill)()
	go p.tree.watch(ctx, c.Memory, s.options.Processes, p.cancel)
	go watchTemporary(ctx, p.tmp, c.Memory, p.cancel)
	if c.Watch != nil {
		go c.Watch(ctx, p.cancel)
	}
	started()
	exit, err := p.wait()
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	return exit, err
}

// connect gives cmd the command's streams.
func connect(cmd *exec.Cmd, c Command, cancel func(error)) (release func(), err error) {
	cmd.Stdout, cmd.Stderr = c.Stdout, c.Stderr
	if c.MaxOutput > 0 {
		m := &meter{left: c.MaxOutput, full: func() { cancel(ErrOutput.With("Limit", humanize.IBytes(uint64(c.MaxOutput)))) }}
		cmd.Stdout, cmd.Stderr = metered{m, c.Stdout}, metered{m, c.Stderr}
	}
	if _, isFile := c.Stdin.(*os.File); isFile || c.Stdin == nil {
		cmd.Stdin = c.Stdin
		return func() {}, nil
	}
	// Left to exec, a reader that never ends would keep Wait from returning.
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.Stdin = r
	go func() {
		_, _ = io.Copy(w, c.Stdin)
		w.Close()
	}()
	return func() { r.Close() }, nil
}

// meter is the output that two streams may still write.
type meter struct {
	mu   sync.Mutex
	left int64
	full func()
}

// metered is comparable, so that exec keeps one writer for both streams in one pipe, in order.
type metered struct {
	*meter
	to io.Writer
}

func (m metered) Write(p []byte) (n int, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	fits := p[:min(int64(len(p)), m.left)]
	m.left -= int64(len(fits))
	if len(fits) < len(p) {
		m.full()
	}
	if m.to != nil && len(fits) > 0 {
		_, err = m.to.Write(fits)
	}
	return len(p), err
}

// Wait returns what Run would, once the whole tree is gone. It may be called again.
func (p *Process) Wait() (exit int, err error) {
	<-p.done
	return p.exit, p.err
}

// Done is closed when Wait would return.
func (p *Process) Done() <-chan struct{} { return p.done }

// Kill ends the whole tree and waits for that. Wait then returns context.Canceled.
func (p *Process) Kill() {
	p.cancel(nil)
	<-p.done
}

// KillFor ends the whole tree without waiting. Wait then returns reason.
func (p *Process) KillFor(reason error) { p.cancel(reason) }

// Interrupt sends the command SIGINT, as Ctrl-C would.
func (p *Process) Interrupt() {
	if !isClosed(p.done) {
		p.interrupt()
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// PID is the host's number for the top of the tree.
func (p *Process) PID() int { return p.tree.root }

// Proxy is its proxy's address and login, or nil, for a program that must be told them.
func (p *Process) Proxy() *url.URL { return p.proxy }

// Ports lists the TCP ports that the tree listens on, in order.
func (p *Process) Ports() []int {
	var ports []int
	for _, address := range p.tree.listeners() {
		ports = append(ports, int(address.Port()))
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// waitFor is cmd.Wait for a helper whose own status tells nothing.
func waitFor(cmd *exec.Cmd) error {
	err := cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}
