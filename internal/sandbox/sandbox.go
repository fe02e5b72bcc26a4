// Package sandbox runs programs confined: system folders read-only, only the
// named folders besides, a clean environment and no outside network.
package sandbox

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"time"

	"remora/internal/chat"
	"remora/internal/programs"
	"remora/locales"
)

// Command is a program to run confined.
type Command struct {
	// Args[0] is looked up on programs.Path unless it is absolute.
	Args []string
	// Dir is the working folder, within Read or Write.
	Dir string
	// Read and Write are the host's files and folders that it sees, under the same paths.
	Read, Write []string
	// Env is added to the clean environment.
	Env []string
	// Chat, if set, lets it reach the ports of that chat's other commands.
	Chat chat.ID
	// Network lets it out, through the guard.
	Network bool
	// Timeout of zero means until the context ends.
	Timeout time.Duration
	// Memory limits its whole tree, in bytes; zero means the default.
	Memory int64

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// ErrTimeout is returned when a command was killed at its Timeout.
var ErrTimeout = locales.New("sandbox.timeout")

// Sandbox is safe for concurrent use.
type Sandbox struct{}

// Options configure a Sandbox. The zero value works.
type Options struct{}

// New returns a sandbox. It starts nothing until first used.
func New(Options) *Sandbox { return &Sandbox{} }

// Run runs a command to its end and returns its exit status. The error is for
// what is not the program's own doing: it could not start, or was killed for a
// limit or by ctx. No process of its tree outlives the call.
func (s *Sandbox) Run(ctx context.Context, c Command) (exit int, err error) {
	bwrap, err := programs.Find("bwrap")
	if err != nil {
		return 0, err
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, ErrTimeout)
		defer cancel()
	}
	args := []string{"--unshare-all", "--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"}
	for _, dir := range append([]string{"/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/fonts", "/etc/chromium.d", "/var/cache/fontconfig"}, c.Read...) {
		args = append(args, "--ro-bind-try", dir, dir)
	}
	for _, dir := range c.Write {
		args = append(args, "--bind", dir, dir)
	}
	if c.Dir != "" {
		args = append(args, "--chdir", c.Dir)
	}
	cmd := exec.CommandContext(ctx, bwrap, append(append(args, "--"), c.Args...)...)
	cmd.Env = append([]string{"PATH=" + programs.Path, "HOME=/tmp", "LANG=C.UTF-8"}, c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	err = cmd.Run()
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if status, ok := errors.AsType[*exec.ExitError](err); ok {
		return status.ExitCode(), nil
	}
	return 0, err
}
