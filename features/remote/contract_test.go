package remote_test

import (
	"cmp"
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remora/features/remote"
	"remora/features/skills"
	"remora/internal/setting"
	"remora/runtime/engine"
	"remora/test/kit/machinetest"
	"remora/test/kit/rig"
)

type fields = map[string]any

// account is what the operator sets for either service.
type account struct{ Key, URL, Image string }

// bench is a bot with one kind of sandbox. Changes to account, chats and idle take effect at a restart.
type bench struct {
	*rig.Rig
	t       *testing.T
	server  *machinetest.Server
	account account
	chats   []string
	data    string // holds the skills
	idle    time.Duration
	// awake and asleep are the service's words for those states.
	awake, asleep string
}

func newBench(t *testing.T, kind string, idle time.Duration, setUp ...func(*engine.Engine)) *bench {
	b := &bench{t: t, idle: idle, data: t.TempDir()}
	switch kind {
	case "E2B":
		b.server, b.awake, b.asleep = machinetest.E2B(t), "running", "paused"
	case "Daytona":
		b.server, b.awake, b.asleep = machinetest.Daytona(t), "started", "stopped"
	}
	if b.server != nil {
		b.account, b.chats = account{Key: machinetest.Key, URL: b.server.URL}, []string{"test:1"}
	}
	b.Rig = rig.New(t, append([]func(*engine.Engine){func(c *engine.Engine) {
		s := setting.Defaults[remote.Settings]()
		s.Chats, s.Idle = b.chats, setting.Seconds(b.idle)
		switch kind {
		case "E2B":
			s.E2BKey, s.E2BTemplate = b.account.Key, cmp.Or(b.account.Image, s.E2BTemplate)
			s.E2BURL, s.E2BSandboxURL = setting.URL(b.account.URL), setting.URL(b.server.SandboxURL)
		case "Daytona":
			s.DaytonaKey, s.DaytonaSnapshot, s.DaytonaURL = b.account.Key, b.account.Image, setting.URL(b.account.URL)
		}
		own := skills.New(b.data, c.Profiles, c.Catalog, c.Log)
		feature, err := remote.New(s, own.Library, c.Store, c.Log)
		if err != nil {
			t.Fatal(err)
		}
		c.Add(own.Feature(), feature)
	}}, setUp...)...)
	return b
}

var remotes = []string{"E2B", "Daytona"}

func each(t *testing.T, kinds []string, idle time.Duration, test func(*testing.T, *bench)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, newBench(t, kind, idle))
		})
	}
}

func everywhere(t *testing.T, test func(*testing.T, *bench)) {
	each(t, append([]string{"local"}, remotes...), time.Minute, test)
}

func (b *bench) expect(tool string, in fields, failed bool, want ...string) string {
	b.t.Helper()
	out := b.Tool(tool, in)
	for _, part := range want {
		if !strings.Contains(out.Text, part) {
			b.t.Errorf("%s %.200v: no %q in %.600q", tool, in, part, out.Text)
		}
	}
	if out.Failed != failed {
		b.t.Errorf("%s %.200v: failed is %v: %.600q", tool, in, out.Failed, out.Text)
	}
	return out.Text
}

func (b *bench) works(command string, want ...string) string {
	b.t.Helper()
	return b.expect("sandbox_exec", fields{"command": command}, false, want...)
}

func (b *bench) fails(command string, want ...string) string {
	b.t.Helper()
	return b.expect("sandbox_exec", fields{"command": command}, true, want...)
}

// inside returns where a file of the sandbox is on this disk.
func (b *bench) inside(name string) string {
	if b.server == nil {
		return b.Path(name)
	}
	boxes := b.server.Boxes()
	return filepath.Join(boxes[len(boxes)-1].Home, name)
}

func (b *bench) until(what string, holds func() bool) {
	b.t.Helper()
	for end := time.Now().Add(20 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			b.t.Fatal("it never happened that ", what)
		}
	}
}

func TestContractCommands(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bench) {
		b.works(`printf '\e[31mred\e[0m\n'; echo two >&2; echo kept >f`, "red\ntwo")
		b.fails("cat f; exit 3", "Exit status 3.\nkept")
		b.works("cat", "no output")
		b.works(`printf 'a\0b\377c'`, "a\uFFFDb\uFFFDc")
		const text = `it's "$HOME" \n $(date) ` + "`id` سلام 你好 %s !\n\tend"
		if got := b.works("cat <<'EOF'\n" + text + "\nEOF"); got != text {
			t.Errorf("text became %q", got)
		}
		b.works("echo long #"+strings.Repeat("'", 120<<10), "long")
		b.fails("if", "syntax error")
		b.fails("--version", "not found")
		b.fails("kill -KILL $$", "Exit status")
		b.fails("yes $(seq 200)", "MiB")
		b.fails(" ", "empty")
		b.fails("a\x00", "NUL")
		b.fails(strings.Repeat("x", 200_000), "127 KB")
		if got := b.works("env"); strings.Contains(got, machinetest.Key) {
			t.Error("the key is in the sandbox")
		}
	})
}

// lingering starts a child that holds a lock for as long as it lives.
const lingering = "echo begun; flock lock sh -c ': >held; sleep 30' & wait"

func TestContractTimeoutEndsTheTree(t *testing.T) {
	everywhere(t, func(_ *testing.T, b *bench) {
		b.expect("sandbox_exec", fields{"command": lingering, "timeout": 1}, true, "time limit of 1 s", "begun")
		b.works("flock -w 5 lock echo free", "free")
	})
}

func TestContractCancellingEndsTheTree(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bench) {
		b.works("true")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		done := make(chan string, 1)
		go func() {
			done <- b.Gate.RunAsOperator(ctx, rig.Home.InitialID(), rig.Call("sandbox_exec", fields{"command": lingering})).Text
		}()
		b.until("the command began", func() bool { _, err := os.Stat(b.inside("held")); return err == nil })
		cancel()
		if text := <-done; text != context.Canceled.Error() {
			t.Error(text)
		}
		b.works("flock -w 5 lock echo free", "free")
	})
}

func TestContractTransfers(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bench) {
		random := rand.NewChaCha8([32]byte{9})
		for i, name := range []string{"empty", `a b&path=c#d%20+;'"$(x).bin`, "-rf", "گزارش\nدو.bin", "~me"} {
			content := make([]byte, i*300_001)
			_, _ = random.Read(content)
			b.Write(name, string(content))
			b.expect("sandbox_upload", fields{"path": name, "remote_path": "~/in/new/"}, false, "in/new/"+name)
			if got, err := os.ReadFile(b.inside("in/new/" + name)); err != nil || string(got) != string(content) {
				t.Errorf("%q arrived as %d bytes: %v", name, len(got), err)
			}
			b.expect("sandbox_download", fields{"remote_path": "in/new/" + name, "path": "out/"}, false, "out/"+name)
			if b.Read("out/"+name) != string(content) {
				t.Errorf("%q came back changed", name)
			}
		}
		for _, content := range []string{"the first version", "second"} {
			b.Write("src/a.txt", content)
			b.expect("sandbox_upload", fields{"path": "src/a.txt"}, false)
			b.works("echo \"<$(cat a.txt)>\"", "<"+content+">")
		}
		b.Write("mine.txt", "mine")
		b.expect("sandbox_download", fields{"remote_path": "a.txt", "path": "mine.txt"}, false, "mine-2.txt")
		if b.Read("mine.txt") != "mine" || b.Read("mine-2.txt") != "second" {
			t.Error("a download replaced a file")
		}
	})
}

func TestContractBadTransfers(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bench) {
		b.Write("dir/a", "a")
		b.Write("huge", "")
		b.works("mkdir made; truncate -s 257M big; echo x >x")
		if err := os.Truncate(b.Path("huge"), 257<<20); err != nil {
			t.Fatal(err)
		}
		b.expect("sandbox_upload", fields{"path": "huge"}, true, "256 MiB")
		b.expect("sandbox_upload", fields{"path": "missing"}, true, "missing")
		b.expect("sandbox_upload", fields{"path": "dir"}, true, "not an ordinary file")
		b.expect("sandbox_upload", fields{"path": "../other"}, true, "outside")
		b.expect("sandbox_upload", fields{"path": "dir/a", "remote_path": "made"}, true, "made")
		b.expect("sandbox_download", fields{"remote_path": "big", "path": "got"}, true, "256 MiB")
		b.expect("sandbox_download", fields{"remote_path": "missing", "path": "got"}, true, "missing")
		b.expect("sandbox_download", fields{"remote_path": "made", "path": "got"}, true, "file")
		b.expect("sandbox_download", fields{"remote_path": "x", "path": "../got"}, true, "outside")
		b.expect("sandbox_download", fields{"remote_path": ""}, true, "empty")
		if _, err := os.Stat(b.Path("got")); err == nil {
			t.Error("a failed download left a file")
		}
	})
}
