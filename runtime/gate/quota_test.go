package gate_test

import (
	"os"
	"strings"
	"testing"

	"remora/approvals"
	"remora/approvals/profile"
	"remora/features/pools"
	"remora/features/processes"
	"remora/features/processes/procs"
	"remora/internal/chat"
	"remora/runtime/engine"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
	_ "remora/tools/core"
	_ "remora/tools/exec"
	_ "remora/tools/fs"
	"remora/tools/vfs"
)

const mb = 1_000_000

type args = map[string]any

func limited(t *testing.T, watchers ...func(*procs.Proc, procs.Info)) *rig.Rig {
	return rig.New(t, func(c *engine.Engine) {
		c.Workspaces.Limits.Quota, c.Workspaces.Limits.GuestQuota = 10*mb, 2*mb
		c.Access.Members = []chat.UserID{"test:*"}
		c.Inbox.Mode = approvals.Yolo
		table := procs.NewTable(c.Sandbox)
		t.Cleanup(table.Close)
		for _, watch := range watchers {
			table.Watch(watch)
		}
		c.Add(processes.New(table, c.Store, c.Gate.Mask, c.Log))
		set, err := pools.New(pools.Settings{Pools: map[string]pools.Pool{"team": {Leads: []string{profile.Default}}}}, c.Store, c.Profiles, t.TempDir(), mb)
		if err != nil {
			t.Fatal(err)
		}
		c.Add(set.Feature())
		c.AddTools(vfs.New(set))
	})
}

func TestPastTheQuotaOnlyWritingIsRefused(t *testing.T) {
	needs.Programs(t, "python3")
	r := limited(t)
	r.Write("big", strings.Repeat("x", 6*mb))
	r.Write("note", "hello")
	for _, c := range []struct {
		tool    string
		args    args
		refused bool
	}{
		{"write_file", args{"path": "a", "content": "a"}, true},
		{"run_shell", args{"command": "rm -f a; cat big > copy"}, true},
		{"run_python", args{"code": "print(1)"}, true},
		{"start_process", args{"command": "sleep 9"}, true},
		{"vfs_execute", args{"command": "cp note copy"}, true},
		{"vfs_execute", args{"command": "echo a >> note"}, true},
		{"vfs_execute", args{"command": "mv note moved && cat moved"}, false},
		{"read_file", args{"path": "moved"}, false},
		{"send_file", args{"path": "moved"}, false},
		{"run_shell", args{"command": "du -sh * 2>/dev/null | sort -h"}, false},
		{"delete_file", args{"path": "moved"}, false},
		{"run_shell", args{"command": "rm big && ls"}, false},
		{"write_file", args{"path": "a", "content": "a"}, false},
	} {
		out := r.Tool(c.tool, c.args)
		if out.Failed != c.refused || c.refused && !strings.Contains(out.Text, "uses 12 MB of its 10 MB") {
			t.Errorf("%s %v: %s", c.tool, c.args, out.Text)
		}
	}
}

func TestAFullChatRefusesAttachmentsUntilUndo(t *testing.T) {
	r := limited(t)
	r.Model.Script(rig.Calls(rig.Call("run_shell", args{"command": "head -c 5100000 /dev/zero > big"})), rig.Says("written"))
	r.Say("fill it")
	r.Await("written")
	r.Say("", r.Attach("a.txt", chat.Document, []byte("a")))
	t.Log(r.Await("uses 10 MB of its 10 MB").Plain())
	r.Say("/files")
	r.Await("The files take 5.1 MB. There is no room for more.")
	r.Say("/undo")
	r.Say("read it", r.Attach("b.txt", chat.Document, []byte("b")))
	r.Await("read it")
	if _, err := os.Stat(r.Path("attachments/a.txt")); err == nil || r.Read("attachments/b.txt") != "b" {
		t.Error("the refused file was kept")
	}
}

func TestAGuestHasLessRoom(t *testing.T) {
	r := limited(t)
	file := r.Attach("a.txt", chat.Document, make([]byte, 3*mb))
	r.Receive(chat.Incoming{At: chat.Address{Platform: "test", Chat: "2"}, From: rig.Member, Files: []chat.Attachment{file}})
	if text := r.Await("of its 2.0 MB").Plain(); !strings.Contains(text, "/forget") || strings.Contains(text, "Ask me") {
		t.Error(text)
	}
	r.Say("mine", file)
	r.Await("mine")
}

func TestAPoolHasItsOwnQuota(t *testing.T) {
	r := limited(t)
	r.Write("a", strings.Repeat("x", 600_000))
	for _, c := range [][2]string{
		{"cp a /pools/team/1", "no output"},
		{"cp a /pools/team/2", "the pool's folder uses 602 kB of its 1.0 MB"},
		{"rm /pools/team/1 && cp a /pools/team/2", "no output"},
	} {
		if out := r.Tool("vfs_execute", args{"command": c[0]}); !strings.Contains(out.Text, c[1]) {
			t.Errorf("%s: %s", c[0], out.Text)
		}
	}
}

// endless writes up to 10 MB a second.
const endless = "while :; do head -c 500000 /dev/zero >> node_modules/log; sleep 0.05; done"

func TestWritingWithoutEndIsStopped(t *testing.T) {
	r := limited(t)
	r.Write("node_modules/log", "")
	out := r.Tool("run_shell", args{"command": endless})
	if !out.Failed || !strings.HasPrefix(out.Text, "It was stopped while writing. There is no room") {
		t.Error(out.Text)
	}
	if size := len(r.Read("node_modules/log")); size < 10*mb || size > 60*mb {
		t.Errorf("it wrote %d bytes", size)
	}
}

func TestABackgroundProcessIsStoppedToo(t *testing.T) {
	ended := make(chan error, 1)
	r := limited(t, func(_ *procs.Proc, info procs.Info) {
		if info.Status != procs.Running {
			ended <- info.Limit
		}
	})
	r.Write("node_modules/log", "")
	if out := r.Tool("start_process", args{"command": endless}); out.Failed {
		t.Fatal(out.Text)
	}
	if err := <-ended; err == nil || !strings.Contains(err.Error(), "of its 10 MB") {
		t.Error(err)
	}
}
