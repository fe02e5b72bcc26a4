// Package process builds the real binary and runs it for end-to-end tests and benchmarks.
package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience only ends a test that would hang; it asserts nothing about speed.
const patience = 2 * time.Minute

var builds struct {
	sync.Mutex
	dir   string
	paths map[string]string
}

// Main is for TestMain: it removes the built binaries afterwards.
func Main(m *testing.M) {
	code := m.Run()
	_ = os.RemoveAll(builds.dir)
	os.Exit(code)
}

// Build compiles a main package as it is released, once a test run.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	builds.Lock()
	defer builds.Unlock()
	if builds.paths == nil {
		dir, err := os.MkdirTemp("", "remora-build")
		// Sandboxes may run the binary as another user.
		if err = errors.Join(err, os.Chmod(dir, 0o755)); err != nil {
			t.Fatal(err)
		}
		builds.dir, builds.paths = dir, map[string]string{}
	}
	if builds.paths[pkg] == "" {
		path := filepath.Join(builds.dir, filepath.Base(pkg))
		cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, pkg)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("building %s: %v\n%s", pkg, err, out)
		}
		builds.paths[pkg] = path
	}
	return builds.paths[pkg]
}

// Bot is an installation of Remora: a folder and settings.
type Bot struct {
	Binary string
	// Dir is the working folder, and Data the data folder inside it.
	Dir, Data string
	// Env is the whole environment; later entries win.
	Env []string
	// URL is the listener's, once started.
	URL string

	t      testing.TB
	cmd    *exec.Cmd
	output *output
	exited chan struct{}
}

// New returns a bot that is not yet running, with settings such as "REMORA_MODE=ask".
func New(t testing.TB, env ...string) *Bot {
	t.Helper()
	return Of(t, "remora/cmd/bot", env...)
}

// Of is New for another main package.
func Of(t testing.TB, pkg string, env ...string) *Bot {
	t.Helper()
	dir := t.TempDir()
	b := &Bot{t: t, Binary: Build(t, pkg), Dir: dir, Data: filepath.Join(dir, "data")}
	b.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "REMORA_DATA=" + b.Data, "REMORA_LISTEN=127.0.0.1:0", "REMORA_PACING=off",
	}, env...)
	t.Cleanup(func() {
		b.Kill()
		if t.Failed() && b.output != nil {
			t.Logf("the bot printed:\n%s", b.Output())
		}
	})
	return b
}

func (b *Bot) command(args ...string) *exec.Cmd {
	cmd := exec.Command(b.Binary, args...)
	cmd.Dir, cmd.Env = b.Dir, b.Env
	return cmd
}

// Run runs a command to its end, and returns all that it printed and its exit status.
func (b *Bot) Run(args ...string) (string, int) {
	b.t.Helper()
	cmd := b.command(args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		b.t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// Launch starts `remora serve` without waiting for it.
func (b *Bot) Launch() {
	b.t.Helper()
	cmd, exited := b.command("serve"), make(chan struct{})
	b.cmd, b.exited, b.output = cmd, exited, &output{grown: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = b.output, b.output, time.Second
	if err := cmd.Start(); err != nil {
		b.t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
}

// Start starts `remora serve` and waits until it listens.
func (b *Bot) Start() *Bot {
	b.t.Helper()
	b.Launch()
	b.URL = b.AwaitOutput(`Listening on (\S+)\n`)[1]
	return b
}

// AwaitOutput waits until the bot has printed a match of pattern, and returns its groups.
func (b *Bot) AwaitOutput(pattern string) []string {
	b.t.Helper()
	re, timeout := regexp.MustCompile(pattern), time.After(patience)
	for ended := false; ; {
		text, grown := b.output.read()
		if match := re.FindStringSubmatch(text); match != nil {
			return match
		}
		if ended {
			b.t.Fatalf("the bot never printed %s", pattern)
		}
		select {
		case <-grown:
		case <-b.exited:
			ended = true
		case <-timeout:
			ended = true
		}
	}
}

// Output is what the present process has printed.
func (b *Bot) Output() string {
	text, _ := b.output.read()
	return text
}

// Exited is closed when the present process has ended.
func (b *Bot) Exited() <-chan struct{} { return b.exited }

// PID is the present process's.
func (b *Bot) PID() int { return b.cmd.Process.Pid }

// Kill ends the bot as a crash would.
func (b *Bot) Kill() { b.signal(syscall.SIGKILL) }

// Stop shuts the bot down, and returns its exit status.
func (b *Bot) Stop() int {
	b.signal(syscall.SIGTERM)
	return b.cmd.ProcessState.ExitCode()
}

func (b *Bot) signal(signal os.Signal) {
	if b.cmd != nil {
		_ = b.cmd.Process.Signal(signal)
		<-b.exited
	}
}

// Memory returns a figure of /proc/PID/status, such as VmRSS or VmHWM, in MiB.
func (b *Bot) Memory(field string) float64 {
	b.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", b.PID()))
	_, rest, _ := bytes.Cut(status, []byte(field+":"))
	var kib float64
	if _, scanErr := fmt.Sscan(string(rest), &kib); scanErr != nil {
		b.t.Skipf("cannot read the bot's memory here: %v", errors.Join(err, scanErr))
	}
	return kib / 1024
}

type output struct {
	mu    sync.Mutex
	text  bytes.Buffer
	grown chan struct{}
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	close(o.grown)
	o.grown = make(chan struct{})
	return o.text.Write(p)
}

func (o *output) read() (string, <-chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String(), o.grown
}
