package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"remora/internal/programs"
)

// fakeFiles stand in for the host's files, which a command has no business reading.
var fakeFiles = [][2]string{
	{"/etc/passwd", "remora:x:1000:1000:Remora:/tmp:/bin/sh\n"},
	{"/etc/group", "remora:x:1000:\n"},
	{"/etc/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n"},
}

// childFiles are the descriptors given to a child.
type childFiles struct {
	files []*os.File
	err   error
}

// file returns the number that the child knows f by.
func (p *childFiles) file(f *os.File) string {
	p.files = append(p.files, f)
	return strconv.Itoa(2 + len(p.files))
}

func (p *childFiles) text(content string) string {
	fd, err := unix.MemfdCreate("sandbox", unix.MFD_CLOEXEC)
	if err != nil {
		p.err = err
		return ""
	}
	f := os.NewFile(uintptr(fd), "sandbox")
	_, err = f.WriteAt([]byte(content), 0)
	p.err = cmp.Or(p.err, err)
	return p.file(f)
}

func (p *childFiles) pipe() (r, w *os.File) {
	r, w, err := os.Pipe()
	p.err = cmp.Or(p.err, err)
	return r, w
}

func (s *Sandbox) bubblewrapOptions(c Command, how choice, fds *childFiles) []string {
	args := []string{
		"--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--hostname", "sandbox",
		"--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev",
		"--symlink", "/usr/lib/os-release", "/etc/os-release", "--seccomp", fds.text(truncationFilter().compiled()),
	}
	for _, dir := range []string{"/tmp", "/dev/shm"} {
		if !how.unsized {
			args = append(args, "--size", strconv.FormatInt(c.Memory, 10))
		}
		args = append(args, "--tmpfs", dir)
	}
	v := s.view()
	for _, path := range v.paths {
		args = append(args, "--ro-bind-try", path, path)
	}
	for _, link := range v.links {
		args = append(args, "--symlink", link[0], link[1])
	}
	for _, path := range v.hidden {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			args = append(args, "--tmpfs", path)
		} else if err == nil {
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	for _, file := range fakeFiles {
		args = append(args, "--file", fds.text(file[1]), file[0])
	}
	// Outer folders go first, or they would cover those inside them.
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Read, c.Write)))) {
		if slices.Contains(c.Write, path) {
			args = append(args, "--bind", path, path)
		} else {
			args = append(args, "--ro-bind-try", path, path)
		}
	}
	for _, pair := range environment("/tmp", c.Env) {
		name, value, _ := strings.Cut(pair, "=")
		args = append(args, "--setenv", name, value)
	}
	return append(args, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", cmp.Or(c.Dir, "/tmp"))
}

func (s *Sandbox) startBubblewrap(cmd *exec.Cmd, c Command, g *group, how choice) (child, error) {
	bwrap, err := programs.Find("bwrap")
	if err != nil {
		return child{}, err
	}
	kept, err := keeperGroup()
	if err != nil {
		return child{}, err
	}
	var fds childFiles
	status, statusEnd := fds.pipe()
	gateEnd, gate := fds.pipe()
	defer gate.Close()
	options := append(s.bubblewrapOptions(c, how, &fds), "--json-status-fd", fds.file(statusEnd), "--block-fd", fds.file(gateEnd))
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	switch n := g.network(); {
	case n != nil:
		nsenter, err := programs.Find("nsenter")
		fds.err = cmp.Or(fds.err, err)
		cmd.Args = []string{nsenter, "--preserve-credentials", "--user", "--net", "--target", strconv.Itoa(n.pid), "--"}
	case how.trial:
		// Some hosts allow namespaces to bubblewrap alone, which would leave chats without a network.
		cmd.SysProcAttr = newNamespaces()
		fallthrough
	default:
		options = append(options, "--unshare-net")
	}
	// With a writer of its own, the gate opens only when told to, and not because the bot has died.
	gateCopy, err := unix.FcntlInt(gate.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	fds.err = cmp.Or(fds.err, err)
	options = append(options, "--sync-fd", fds.file(os.NewFile(uintptr(gateCopy), "gate")))
	// The command's variables must neither show in a process list nor act on bubblewrap itself.
	cmd.Args = slices.Concat(cmd.Args, []string{bwrap, "--args", fds.text(strings.Join(options, "\x00") + "\x00"), "--"}, c.Args)
	cmd.Path, cmd.Dir, cmd.ExtraFiles = cmd.Args[0], "/", fds.files
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = false, true, kept
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	if err = fds.err; err == nil {
		err = cmd.Start()
	}
	for _, f := range fds.files {
		f.Close()
	}
	if err != nil {
		status.Close()
		return child{}, err
	}
	b := &bubblewrapProcess{cmd: cmd, status: status, updates: json.NewDecoder(status), program: filepath.Base(c.Args[0])}
	if b.updates.Decode(&b.state) != nil || b.state.Init == 0 {
		_ = cmd.Process.Kill()
		_, err := b.wait()
		return child{}, err
	}
	// The namespace's first process waits at the gate, so nothing runs without these.
	b.init, _ = os.FindProcess(b.state.Init)
	limit(b.state.Init, s.options.Processes)
	_, _ = gate.Write([]byte{1}) // it fails only if bubblewrap has, which wait reports
	t := &tree{root: cmd.Process.Pid}
	return child{tree: t, kill: func() { _ = b.init.Kill() }, interrupt: func() { t.signal(syscall.SIGINT) }, wait: b.wait}, nil
}

// bubblewrapProcess is a running bubblewrap. When the first process of its namespace dies, the kernel kills the rest.
type bubblewrapProcess struct {
	cmd     *exec.Cmd
	init    *os.Process
	program string
	status  *os.File
	updates *json.Decoder
	state   struct {
		Init int  `json:"child-pid"`
		Exit *int `json:"exit-code"`
	}
}

func (b *bubblewrapProcess) wait() (int, error) {
	defer b.status.Close()
	for b.state.Exit == nil {
		if b.updates.Decode(&b.state) != nil {
			break
		}
	}
	if b.init != nil {
		_ = b.init.Kill()
		_ = b.init.WithHandle(func(pidfd uintptr) { awaitReadable(int(pidfd)) })
	}
	if err := waitFor(b.cmd); err != nil {
		return 0, err
	}
	if b.state.Exit == nil {
		return 0, fmt.Errorf("%s could not be started in the sandbox", b.program)
	}
	return *b.state.Exit, nil
}

// keeper is a shell that kills its process group when the bot ends. Bubblewrap starts in that
// group, because it follows the bot's death only once it is set up: caught earlier, it would
// wait for ever or run its command unwatched.
var keeper struct {
	sync.Mutex
	group int
	// line is never written to; it closes with the bot.
	line *os.File
}

func keeperGroup() (int, error) {
	keeper.Lock()
	defer keeper.Unlock()
	if keeper.group != 0 {
		return keeper.group, nil
	}
	end, line, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer end.Close()
	// It is never waited for, so its group stays usable even if something kills it.
	cmd := &exec.Cmd{
		Path: "/bin/sh", Args: []string{"sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0", "remora-keeper"},
		Env: []string{}, Dir: "/", Stdin: end, SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err := cmd.Start(); err != nil {
		line.Close()
		return 0, err
	}
	keeper.group, keeper.line = cmd.Process.Pid, line
	return keeper.group, nil
}
