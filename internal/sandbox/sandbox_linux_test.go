package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"remora/internal/chat"
	"remora/test/kit/needs"
)

var confined, every = []Kind{Bubblewrap, Landlock}, []Kind{Bubblewrap, Landlock, None}

type box struct {
	*Sandbox
	*testing.T
	dir string
}

func each(t *testing.T, kinds []Kind, options Options, test func(box)) {
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			options.Kind = kind
			b := box{New(options), t, t.TempDir()}
			if _, err := b.Check(); err != nil {
				t.Skip(err)
			}
			test(b)
		})
	}
}

func (b box) command(c Command, script string) Command {
	c.Args, c.Dir = []string{"bash", "-c", script}, b.dir
	if c.Read == nil {
		c.Write = []string{b.dir}
	}
	return c
}

func (b box) sh(c Command, script string) (string, int, error) {
	var out bytes.Buffer
	c.Stdout, c.Stderr = &out, &out
	exit, err := b.Sandbox.Run(b.Context(), b.command(c, script))
	return out.String(), exit, err
}

func (b box) prints(c Command, script, want string) {
	b.Helper()
	if out, exit, err := b.sh(c, script); out != want || exit != 0 || err != nil {
		b.Errorf("%s: printed %q, exit %d, %v; want %q", script, out, exit, err, want)
	}
}

func (b box) fails(c Command, script string) {
	b.Helper()
	if out, exit, err := b.sh(c, script); exit == 0 || err != nil {
		b.Errorf("%s: printed %q, exit %d, %v; want it refused", script, out, exit, err)
	}
}

// background starts a script and returns the first line that it prints.
func (b box) background(ctx context.Context, c Command, script string) (*Process, string) {
	b.Helper()
	r, w := io.Pipe()
	c.Stdout, c.Stderr = w, w
	p, err := b.Start(ctx, b.command(c, script))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(p.Kill)
	go func() {
		<-p.Done()
		w.Close()
	}()
	line, _ := bufio.NewReader(r).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, r) }()
	return p, strings.TrimSpace(line)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRunsAProgram(t *testing.T) {
	t.Setenv("BOT_TOKEN", "plum-82")
	each(t, every, Options{}, func(b box) {
		b.prints(Command{Env: []string{"A=b=c"}, Stdin: strings.NewReader("in ")},
			`cat; echo "$A$BOT_TOKEN" >f; mkdir d; mv f d; cat d/f; echo err >&2; echo x >"$TMPDIR/t"; cat`, "in b=c\nerr\n")
		for script, want := range map[string]int{"exit 7": 7, "kill -9 $$": 137} {
			if _, exit, err := b.sh(Command{}, script); exit != want || err != nil {
				b.Errorf("%s: exit %d, %v", script, exit, err)
			}
		}
		for _, args := range [][]string{{"no-such-program"}, {"/usr/bin/no-such-program"}, {"echo", "a\x00b"}, {}} {
			if _, err := b.Sandbox.Run(b.Context(), Command{Args: args}); err == nil {
				b.Errorf("%q started", args)
			}
		}
	})
}

func TestFilesOutsideAreOutOfReach(t *testing.T) {
	home, system := t.TempDir(), t.TempDir()
	secret := write(t, filepath.Join(home, ".env"), "secret")
	write(t, filepath.Join(system, "lib/tool"), "tool")
	hidden := []string{filepath.Dir(write(t, filepath.Join(system, "bot/data/remora.db"), "secret")), write(t, filepath.Join(system, "bot/remora.toml"), "secret")}
	each(t, confined, Options{Read: []string{system}, Hide: hidden}, func(b box) {
		b.prints(Command{}, "cat "+system+"/lib/tool", "tool")
		for _, script := range []string{
			"cat " + secret, "ls " + home, "ln -s " + secret + " link; cat link", "ln " + secret + " hard", "echo x >" + secret,
			"cat " + hidden[0] + "/remora.db", "grep secret " + hidden[1], "echo x >" + system + "/lib/tool",
		} {
			b.fails(Command{}, script)
		}
		write(b.T, filepath.Join(b.dir, "kept"), "kept")
		readOnly := Command{Read: []string{b.dir}}
		for _, script := range []string{"echo x >new", "echo x >>kept", ": >kept", "rm kept", "mv kept moved", "mkdir d"} {
			b.fails(readOnly, script)
		}
		b.prints(readOnly, "cat kept", "kept")
	})
}

func TestTheBotsProcessIsOutOfReach(t *testing.T) {
	each(t, confined, Options{}, func(b box) {
		for _, script := range []string{"cat /proc/%d/environ", "ls /proc/%d/cwd/", "readlink /proc/%d/fd/1", "kill -0 %d"} {
			b.fails(Command{}, fmt.Sprintf(script, os.Getpid()))
		}
		b.prints(Command{}, "grep CapEff /proc/self/status", "CapEff:\t0000000000000000\n")
	})
}

const serveOnce = `exec python3 -ISc '
import socket
s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1], flush=True)
for _ in range(20):
    c = s.accept()[0]; c.recv(999); c.sendall(b"HTTP/1.0 200 OK\r\n\r\nours"); c.close()'`

// get sends its request in one write, which bash's own printf would not: a server that closes with input unread resets the connection.
func get(port string) string {
	return `exec 3<>/dev/tcp/127.0.0.1/` + port + ` && env printf 'GET / HTTP/1.0\r\n\r\n' >&3 && tail -n1 <&3`
}

func TestTheHostsServersAreOutOfReach(t *testing.T) {
	needs.Programs(t, "python3")
	var reached atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	socket, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	datagrams, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer datagrams.Close()
	each(t, confined, Options{}, func(b box) {
		b.fails(Command{}, get(port))
		b.fails(Command{Chat: "a", Listen: true}, get(port))
		_, _, _ = b.sh(Command{}, fmt.Sprint("echo inside >/dev/udp/127.0.0.1/", datagrams.LocalAddr().(*net.UDPAddr).Port))
		b.prints(Command{}, `python3 -ISc '
from socket import *
s = socket(AF_UNIX); s.bind("own"); s.listen()
print([socket(AF_UNIX).connect_ex(path) == 0 for path in ("own", "`+socket.Addr().String()+`")])'`, "[True, False]\n")
	})
	_, _ = datagrams.WriteTo([]byte("outside"), datagrams.LocalAddr())
	first := make([]byte, 16)
	if n, _, _ := datagrams.ReadFrom(first); reached.Load() || string(first[:n]) != "outside" {
		t.Errorf("a command reached the host: TCP %v, first datagram %q", reached.Load(), first[:n])
	}
}

func TestAChatsCommandsShareTheirPorts(t *testing.T) {
	needs.Programs(t, "python3")
	guard := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "guard saw ", r.URL) })
	each(t, every, Options{Proxy: guard}, func(b box) {
		p, port := b.background(b.Context(), Command{Chat: "a", Listen: true}, serveOnce)
		if fmt.Sprint(p.Ports()) != "["+port+"]" {
			b.Fatalf("ports %v, printed %q", p.Ports(), port)
		}
		b.prints(Command{Chat: "a"}, get(port), "ours")
		if b.Kind() != None {
			b.fails(Command{Chat: "b"}, get(port))
			b.fails(Command{}, get(port))
		}
		if _, err := b.group("b").dial(b.Context(), p.Ports()[0]); !errors.Is(err, errNoListener) {
			b.Errorf("dialling as another chat: %v", err)
		}
		conn, err := b.group("a").dial(b.Context(), p.Ports()[0])
		if err != nil {
			b.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprint(conn, "GET /")
		if reply, _ := io.ReadAll(conn); !bytes.HasSuffix(reply, []byte("ours")) {
			b.Errorf("the bot read %q", reply)
		}
		b.prints(Command{Chat: "a", Network: true},
			`curl -s http://site.test/x; curl -s localhost:`+port+`; curl -sp localhost:`+port+`; curl -sw '%{http_code}' -x "${http_proxy#*@}" http://site.test/`,
			"guard saw http://site.test/xoursours407")
		b.prints(Command{Network: true}, "curl -s http://site.test/", "guard saw http://site.test/")
	})
}

func TestLandlockListensOnlyWhenAllowed(t *testing.T) {
	each(t, []Kind{Landlock}, Options{}, func(b box) { b.fails(Command{Chat: "a", Timeout: time.Minute}, serveOnce) })
}

func TestAnIdleNetworkIsReaped(t *testing.T) {
	defer func(was time.Duration) { networkIdle = was }(networkIdle)
	networkIdle = 0
	each(t, []Kind{Bubblewrap}, Options{}, func(b box) {
		p, _ := b.background(b.Context(), Command{Chat: "a"}, "echo; sleep 60")
		b.mu.Lock()
		n := b.groups[chat.ID("a")].network()
		b.mu.Unlock()
		p.Kill()
		<-n.gone
		b.prints(Command{Chat: "a"}, "echo again", "again\n")
	})
}

// daemon leaves a process in a session of its own, holding a lock that tells whether it lives.
const daemon = `exec 9>lock; flock 9; (setsid sleep 60 >/dev/null 2>&1 &); echo started; `

func locked(t *testing.T, dir string, how int) bool {
	f, err := os.Open(filepath.Join(dir, "lock"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|how) != nil
}

func TestTheWholeTreeEnds(t *testing.T) {
	each(t, every, Options{}, func(b box) {
		b.prints(Command{}, daemon, "started\n")
		if locked(b.T, b.dir, syscall.LOCK_NB) {
			b.Error("a daemon outlived its command")
		}
		ctx, cancel := context.WithCancel(b.Context())
		p, _ := b.background(ctx, Command{}, daemon+"trap '' TERM; sleep 60; touch survived")
		if !locked(b.T, b.dir, syscall.LOCK_NB) {
			b.Error("the lock tells nothing")
		}
		cancel()
		if _, err := p.Wait(); !errors.Is(err, context.Canceled) || locked(b.T, b.dir, syscall.LOCK_NB) {
			b.Errorf("cancelled: %v, or a daemon outlived it", err)
		}
		for _, timeout := range []time.Duration{time.Millisecond, 200 * time.Millisecond} {
			if _, _, err := b.sh(Command{Timeout: timeout}, daemon+"sleep 60; touch survived"); !errors.Is(err, ErrTimeout) || locked(b.T, b.dir, syscall.LOCK_NB) {
				b.Errorf("timed out: %v, or a daemon outlived it", err)
			}
		}
		b.fails(Command{}, "test -e survived")
	})
}

func TestTheTreeDiesWithTheBot(t *testing.T) {
	if dir := os.Getenv("SANDBOX_TEST_DIR"); dir != "" {
		b := box{New(Options{Kind: Kind(os.Getenv("SANDBOX_TEST_KIND"))}), t, dir}
		_, _ = b.Sandbox.Run(t.Context(), b.command(Command{Chat: "a", Stdout: os.Stdout}, daemon+"sleep 30; touch survived"))
		return
	}
	each(t, every, Options{}, func(b box) {
		bot := b.bot()
		out, _ := bot.StdoutPipe()
		if err := bot.Start(); err != nil {
			b.Fatal(err)
		}
		line, _ := bufio.NewReader(out).ReadString('\n')
		_ = bot.Process.Kill()
		_ = bot.Wait()
		if line != "started\n" || locked(b.T, b.dir, 0) {
			b.Fatalf("the command said %q", line)
		}
		b.fails(Command{}, "test -e survived")
	})
}

func TestACommandThatIsStartingDiesWithTheBot(t *testing.T) {
	if dir := os.Getenv("SANDBOX_TEST_DIR"); dir != "" {
		b := box{New(Options{Kind: Kind(os.Getenv("SANDBOX_TEST_KIND"))}), t, dir}
		if _, err := b.Start(t.Context(), b.command(Command{Chat: "a", Stdout: os.Stdout}, "sleep 10; echo survived")); err == nil {
			fmt.Print("starting")
		}
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
	each(t, every, Options{}, func(b box) {
		if out, _ := b.bot().Output(); string(out) != "starting" {
			b.Errorf("printed %q", out)
		}
	})
}

// One that is caught just before its command starts runs to its end, as the manual says; none may hang.
func TestNoSandboxHangsIfTheBotDiesWhileItStarts(t *testing.T) {
	if dir := os.Getenv("SANDBOX_TEST_DIR"); dir != "" {
		b := box{New(Options{Kind: Bubblewrap}), t, dir}
		_, _ = b.Check()
		fmt.Print("starting")
		for range 8 {
			go func() { _, _ = b.Start(t.Context(), b.command(Command{Stdout: os.Stdout}, "sleep 2")) }()
		}
		// The first of them has only just been started, and the others are on their way.
		_, _ = b.Start(t.Context(), b.command(Command{Stdout: os.Stdout}, "sleep 2"))
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
	each(t, []Kind{Bubblewrap}, Options{}, func(b box) {
		// Whatever survives keeps the output open.
		output, input, _ := os.Pipe()
		defer output.Close()
		bot := b.bot()
		bot.Stdout = input
		_ = bot.Run()
		input.Close()
		_ = output.SetDeadline(time.Now().Add(time.Minute))
		if out, err := io.ReadAll(output); string(out) != "starting" || err != nil {
			b.Errorf("printed %q: %v", out, err)
		}
	})
}

// bot returns this test as a process of its own, which plays the bot.
func (b box) bot() *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^"+filepath.Dir(b.Name())+"$")
	cmd.Env = []string{"SANDBOX_TEST_DIR=" + b.dir, "SANDBOX_TEST_KIND=" + string(b.Kind())}
	return cmd
}

func TestLimits(t *testing.T) {
	needs.Programs(t, "python3")
	each(t, every, Options{Processes: 20, Memory: 48 << 20}, func(b box) {
		// Each of the three is within the limit alone.
		const hog = `python3 -ISc 'import time; x = b"x" * (24 << 20); time.sleep(30)' & `
		for script, want := range map[string]error{
			"for i in {1..40}; do setsid sleep 30 & done; wait": ErrProcesses,
			strings.Repeat(hog, 3) + "wait":                     ErrMemory,
			"yes | head -c 5000000":                             ErrOutput,
		} {
			if out, _, err := b.sh(Command{MaxOutput: 1000}, script); !errors.Is(err, want) || len(out) > 1000 {
				b.Errorf("%s: %v after %d bytes; want %v", script, err, len(out), want)
			}
		}
	})
	each(t, []Kind{Bubblewrap}, Options{Memory: 8 << 20}, func(b box) {
		for _, path := range []string{"/tmp/x", "/dev/shm/x", "/dev/x", "/x"} {
			b.fails(Command{}, "head -c 9000000 /dev/zero >"+path)
		}
	})
}

func TestTalkingToAProcess(t *testing.T) {
	needs.Programs(t, "python3")
	each(t, every, Options{}, func(b box) {
		stdin, say := io.Pipe()
		defer say.Close()
		go fmt.Fprintln(say, "ping")
		p, line := b.background(b.Context(), Command{Stdin: stdin}, `exec python3 -ISuc '
import signal, sys
signal.signal(signal.SIGINT, lambda *_: sys.exit(3))
print(input(), "pong"); input()'`)
		p.Interrupt()
		if exit, err := p.Wait(); line != "ping pong" || exit != 3 || err != nil {
			b.Errorf("said %q, exit %d, %v", line, exit, err)
		}
	})
}
