package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"

	"remora/internal/disk"
	"remora/test/kit/telegramtest"
)

func TestAChatThatFillsTheDiskIsStoppedAndCanFreeIt(t *testing.T) {
	t.Parallel()
	const endless = "while true; do cat /dev/zero >> big; sleep 0.05; done"
	shell := func(command string) string { return fmt.Sprintf(`{"command":%q,"timeout":3600}`, command) }
	for name, c := range map[string]struct {
		quota, tool, args, result string
		free                      func(b *storageBot)
	}{
		"an endless command": {"off", "run_shell", shell(endless), "stopped while writing", func(b *storageBot) {
			b.call(b.ben, "run_shell", shell("rm big"))
		}},
		"one fallocate": {"20000", "run_shell", shell("fallocate -l $(( $(stat -f -c '%a*%S' .) )) big"), "", func(b *storageBot) {
			b.call(b.ben, "delete_file", `{"path":"big"}`)
		}},
		"a background process": {"off", "start_process", fmt.Sprintf(`{"command":%q}`, "sleep 1; "+endless), "", func(b *storageBot) {
			b.forget(b.ben)
			b.ben.Await("are erased")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newStorageBot(t, "REMORA_QUOTA_MB="+c.quota)
			b.startOnSmallDisk("64m")
			b.call(b.cem, "start_process", `{"command":"sleep 3600","name":"server"}`)
			if result := b.call(b.ben, c.tool, c.args); !strings.Contains(result, c.result) {
				t.Errorf("the call ended with %q", result)
			}
			if c.tool == "start_process" {
				b.ben.Await("stopped while writing")
			}
			if notice := b.ana.Await("disk has filled up"); !strings.Contains(notice.Text, "telegram-43") {
				t.Errorf("the owner was told %q", notice.Text)
			}
			for i := range 10 {
				b.echoes(b.cem, fmt.Sprint(i, strings.Repeat(" are you there?", 200)))
			}
			b.wantReady(200, "the disk is full")
			expectCommand(t, b.Bot, 1, "FAULT  Disk: it is full", "doctor")
			b.ben.Say("/files")
			b.ben.AwaitMatch("the files", func(m telegramtest.Message) bool {
				return strings.Contains(fmt.Sprint(m.Buttons), "big") && strings.Contains(m.Text, "no room for more")
			})

			c.free(b)
			b.until("the disk has room", func() bool { return disk.Measure(b.Data).Free > 30<<20 })
			if result := b.call(b.ben, "write_file", `{"path":"after.txt","content":"room again"}`); strings.Contains(result, "full") {
				t.Errorf("afterwards a write ended with %q", result)
			}
			if result := b.call(b.cem, "list_processes", `{}`); !strings.Contains(result, "running") {
				t.Errorf("another chat's server: %q", result)
			}
			b.wantToldOnce("disk has filled up")
			if _, body := probe(t, b.URL+"/readyz"); body != "ok\n" {
				t.Errorf("/readyz still says %q", body)
			}
		})
	}
}

func TestOthersSaveFilesAfterOneChatHasFilledTheDisk(t *testing.T) {
	t.Parallel()
	b := newStorageBot(t)
	b.startOnSmallDisk("64m")
	hidden := `{"command":"exec 3> hidden; rm hidden; while true; do cat /dev/zero >&3; sleep 0.05; done","timeout":3600}`
	if result := b.call(b.ben, "run_shell", hidden); !strings.Contains(result, "stopped while writing") {
		t.Errorf("a write to a deleted file ended with %q", result)
	}
	b.call(b.ben, "run_shell", `{"command":"cat /dev/zero > big"}`)
	b.ben.Send(telegramtest.File{Kind: "document", Name: "more.bin", Content: make([]byte, 1<<20)})
	b.ben.Await("disk is full")
	photo := bytes.Repeat([]byte("\x00photo"), 100_000)
	b.cem.Send(telegramtest.File{Kind: "document", Name: "photo.bin", Content: photo, Caption: "keep this"})
	b.cem.Await("re: ")
	if got, err := os.ReadFile(filepath.Join(b.Data, "workspaces/telegram-44/attachments/photo.bin")); !bytes.Equal(got, photo) {
		t.Errorf("another chat's file was not saved: %v", err)
	}
}

func TestAFileLargerThanTheRoomLeftIsToldAsThat(t *testing.T) {
	t.Parallel()
	b := newStorageBot(t)
	b.startOnSmallDisk("40m")
	file := telegramtest.File{Kind: "document", Name: "large.bin", Content: make([]byte, 18_000_000), Caption: "keep"}
	b.ben.Send(file)
	b.ben.Await("re: ")
	b.ben.Say("/files")
	left := humanize.Bytes(uint64(disk.Measure(b.Data).Spare()))
	b.ben.Await("The files take 18 MB. There is room for about " + left + " more.")
	b.wantReady(200, "ok")

	for _, user := range []*telegramtest.User{b.ben, b.cem} {
		user.Send(file)
		if told := user.Await("This is larger than the ").Text; strings.Contains(told, "full") {
			t.Errorf("%s was told %q", user.Name, told)
		}
	}
	if notice := b.ana.Await("A file of 18 MB did not fit"); !strings.Contains(notice.Text, "telegram-43") {
		t.Errorf("the owner was told %q", notice.Text)
	}
	b.wantReady(200, "a file did not fit")
	expectCommand(t, b.Bot, 1, "a file of 18 MB did not fit", "doctor")
	b.wantToldOnce("disk")

	b.cem.Tap(b.cem.Messages()[len(b.cem.Messages())-1], "Stop")
	b.forget(b.ben)
	b.ben.Await("are erased")
	if _, body := probe(t, b.URL+"/readyz"); body != "ok\n" {
		t.Errorf("/readyz still says %q", body)
	}
}
