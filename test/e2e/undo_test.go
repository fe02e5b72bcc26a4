package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remora/internal/disk"
	"remora/internal/sandbox"
	"remora/test/kit/clips"
	"remora/test/kit/needs"
	"remora/test/kit/telegramtest"
	"remora/tools/data/kernel"
)

// undoBot is a bot whose owner works on her files.
type undoBot struct{ *storageBot }

func newUndoBot(t *testing.T, env ...string) undoBot { return undoBot{newStorageBot(t, env...)} }

func (b undoBot) path(name string) string {
	return filepath.Join(b.Data, "workspaces/telegram-42", name)
}

// plant makes a file that starts with a text, and has a hole up to size.
func (b undoBot) plant(name, text string, size int64) {
	b.t.Helper()
	b.must(os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
	b.must(os.WriteFile(b.path(name), []byte(text), 0o644))
	b.must(os.Truncate(b.path(name), max(size, int64(len(text)))))
}

func (b undoBot) sum(name string) string {
	file, err := os.Open(b.path(name))
	if err != nil {
		return "missing"
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	b.must(err)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (b undoBot) holds(name, want string) {
	b.t.Helper()
	if got, err := os.ReadFile(b.path(name)); err != nil || string(got) != want {
		b.t.Fatalf("%s holds %.40q (%v), want %.40q", name, got, err, want)
	}
}

// ask has a tool called, and returns its card or else its result.
func (b undoBot) ask(tool, args string) (msg telegramtest.Message, isCard bool) {
	b.t.Helper()
	b.ana.Say("do " + tool + " " + args)
	msg = b.ana.AwaitMatch("a result or a card", func(m telegramtest.Message) bool {
		_, card := m.Button("Approve")
		return card || strings.HasPrefix(m.Text, "Result:")
	})
	_, isCard = msg.Button("Approve")
	return msg, isCard
}

func (b undoBot) unasked(tool, args string) {
	b.t.Helper()
	if msg, isCard := b.ask(tool, args); isCard || strings.Contains(msg.Text, "Exit status") {
		b.t.Fatalf("%s %s: %s", tool, args, msg.Text)
	}
}

func (b undoBot) undo(answer string) telegramtest.Message {
	b.t.Helper()
	b.ana.Say("/undo")
	return b.ana.Await(answer)
}

func undoShell(command string) string { return fmt.Sprintf(`{"command":%q}`, command) }

// undoSandboxes runs a test under each sandbox that works here, in a mode in which commands need no card.
func undoSandboxes(t *testing.T, test func(undoBot)) {
	t.Parallel()
	needs.Programs(t, "python3")
	for kind, mode := range map[string]string{"bubblewrap": "auto", "landlock": "yolo", "none": "yolo"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			if _, err := sandbox.New(sandbox.Options{Kind: sandbox.Kind(kind)}).Check(); err != nil {
				t.Skip(err)
			}
			test(newUndoBot(t, "REMORA_SANDBOX="+kind, "REMORA_MODE="+mode))
		})
	}
}

func TestALargeFileComesBackWhateverDestroyedIt(t *testing.T) {
	undoSandboxes(t, func(b undoBot) {
		b.Start()
		b.plant("films/big.mp4", "the video", 101_000_000)
		b.plant("small", "small", 0)
		want := b.sum("films/big.mp4")
		b.unasked("run_shell", undoShell("head -c 100 films/big.mp4 > start"))
		if copies, _ := filepath.Glob(filepath.Join(b.Data, "private/*/checkpoints/objects/*")); len(copies) > 0 {
			b.t.Error("reading the file had it copied")
		}
		for _, call := range [][2]string{
			{"run_shell", undoShell("rm films/big.mp4")},
			{"run_shell", undoShell("mv small films/big.mp4")},
			{"run_shell", undoShell("truncate -s 5 films/big.mp4")},
			{"run_python", `{"code":"import shutil; shutil.rmtree('films')"}`},
			{"run_python", `{"code":"open('films/big.mp4', 'w')"}`},
			{"write_file", `{"path":"films/big.mp4","content":"text"}`},
		} {
			b.unasked(call[0], call[1])
			if b.sum("films/big.mp4") == want {
				b.t.Fatalf("%s changed nothing", call)
			}
			if report := b.undo("Restored").Text; b.sum("films/big.mp4") != want || !strings.Contains(report, "Undone.") {
				b.t.Fatalf("after %s: %s", call, report)
			}
		}
		b.holds("small", "small")
	})
}

func TestWithNoRoomForACopyACardComesFirst(t *testing.T) {
	undoSandboxes(t, func(b undoBot) {
		b.startOnSmallDisk("64m")
		content := strings.Repeat("fifteen  bytes\n", 1_000_000)
		b.plant("films/a b.mp4", content, 0)
		b.must(os.WriteFile(filepath.Join(b.Data, "filler"), make([]byte, disk.Measure(b.Data).Free-11_000_000), 0o600))
		b.unasked("run_shell", undoShell("head -c 100 films/*.mp4 > start"))

		carded := func(tool, args, answer string) {
			b.t.Helper()
			card, isCard := b.ask(tool, args)
			if _, grant := card.Button("Allow for this task"); !isCard || grant || !strings.Contains(card.Text, "films/a b.mp4, so a change to it cannot be undone") {
				b.t.Fatalf("%s: %s", args, card.Text)
			}
			b.holds("films/a b.mp4", content)
			b.ana.Tap(card, answer)
			b.ana.Await("Result:")
		}
		carded("run_shell", undoShell("rm 'films/a b.mp4'"), "Deny")
		carded("run_shell", undoShell("cd films && truncate -s 0 *.mp4"), "Deny")
		carded("delete_file", `{"path":"films"}`, "Deny")
		carded("run_python", `{"code":"open('films/a b.mp4', 'w')"}`, "Deny")
		later := undoShell(`until [ -e go ]; do sleep 0.05; done; python3 -c "open('films/a b.mp4', 'w')"`)
		b.unasked("start_process", later)
		b.plant("go", "", 0)
		b.ana.Await("stopped before it could change")
		carded("start_process", later, "Deny")
		for _, call := range [][2]string{
			{"run_python", `{"code":"import shutil; shutil.rmtree('films')"}`},
			{"write_file", `{"path":"films/a b.mp4","content":"text"}`},
		} {
			b.unasked(call[0], call[1])
			b.undo("Undone.")
			b.holds("films/a b.mp4", content)
		}

		carded("run_python", `{"code":"open('films/a b.mp4', 'a').write('x')"}`, "Approve")
		content += "x"
		carded("run_shell", undoShell("rm -r films"), "Approve")
		if free := disk.Measure(b.Data).Free; free < 20_000_000 {
			b.t.Errorf("deleting left %d bytes free", free)
		}
		b.undo("No copy was kept")
	})
}

func TestOldVersionsGiveWayWhenDeletingMakesNoRoom(t *testing.T) {
	t.Parallel()
	b := newUndoBot(t, "REMORA_MODE=yolo")
	b.startOnSmallDisk("64m")
	b.plant("film", strings.Repeat("x", 12_000_000), 0)
	b.plant("note", "note", 0)
	b.unasked("run_shell", undoShell("rm film"))
	b.must(os.WriteFile(filepath.Join(b.Data, "filler"), make([]byte, disk.Measure(b.Data).Free-2_000_000), 0o600))
	b.unasked("run_shell", undoShell("rm note"))
	b.undo("Restored")
	b.undo("expired")
	b.unasked("write_file", `{"path":"new","content":"room again"}`)
	b.holds("new", "room again")
}

func TestABackgroundProcessIsUndoneWithItsRequest(t *testing.T) {
	undoSandboxes(t, func(b undoBot) {
		b.Start()
		b.plant("notes.txt", "my notes\n", 0)
		emptied := func() {
			b.until("the notes are empty", func() bool { return b.sum("notes.txt") == fmt.Sprintf("%x", sha256.Sum256(nil)) })
		}
		b.unasked("write_file", `{"path":"report.md","content":"the report"}`)
		b.unasked("start_process", undoShell("sed -i d notes.txt"))
		emptied()
		b.undo("Restored")
		b.holds("notes.txt", "my notes\n")
		b.holds("report.md", "the report")

		// This one acts after its request has ended, during a later one, and is still running at its undo.
		b.unasked("start_process", `{"name":"eraser","command":"until [ -e go ]; do sleep 0.05; done; sed -i d notes.txt; sleep 3600"}`)
		b.unasked("run_shell", undoShell("touch go; while [ -s *.txt ]; do sleep 0.05; done"))
		if report := b.undo("Removed").Text; strings.Contains(report, "notes") {
			b.t.Error(report)
		}
		b.undo("Stopped:")
		b.holds("notes.txt", "my notes\n")

		b.unasked("start_process", undoShell("until [ -e again ]; do sleep 0.05; done; sed -i d notes.txt; sleep 3600"))
		b.plant("again", "", 0)
		emptied()
		b.Kill()
		b.Start()
		b.undo("Restored")
		b.holds("notes.txt", "my notes\n")
		b.holds("report.md", "the report")
	})
}

func TestAKernelsThreadIsUndoneWithItsRequest(t *testing.T) {
	t.Parallel()
	if _, err := kernel.Packages(); err != nil {
		needs.Missing(t, "the analysis environment")
	}
	b := newUndoBot(t, append(sharedEnvironments(), "REMORA_MODE=yolo")...)
	b.Start()
	b.plant("big.bin", "my data", 101_000_000)
	want := b.sum("big.bin")
	b.unasked("execute_code", `{"code":"x = 41"}`)
	b.unasked("write_file", `{"path":"report.md","content":"the report"}`)
	b.unasked("execute_code", `{"code":"import os, threading, time\ndef later():\n  while not os.path.exists('go'): time.sleep(0.05)\n`+
		`  open('big.bin', 'w').write('spoilt')\nthreading.Thread(target=later).start()"}`)
	b.plant("go", "", 0)
	b.until("the thread has written", func() bool { info, err := os.Stat(b.path("big.bin")); return err == nil && info.Size() == 6 })
	b.undo("Restored")
	if b.sum("big.bin") != want {
		t.Error("the file did not come back")
	}
	b.holds("report.md", "the report")
	if result, _ := b.ask("execute_code", `{"code":"x + 1"}`); !strings.Contains(result.Text, "42") {
		t.Errorf("the kernel's variables: %s", result.Text)
	}
}

func TestAProjectWithAVenvInItIsStillUndone(t *testing.T) {
	t.Parallel()
	needs.Programs(t, "python3")
	b := newUndoBot(t, "REMORA_MODE=yolo")
	b.Start()
	mine := []string{"app/main.py", "app/lib/util.py", "app/bin/run.sh"}
	for _, name := range mine {
		b.plant(name, "mine", 0)
	}
	const venv, spoil = "cd app && python3 -m venv --without-pip .", "echo spoilt | tee main.py lib/util.py bin/run.sh"
	for _, commands := range [][]string{{venv + " && " + spoil}, {venv, "cd app && " + spoil}} {
		for _, command := range commands {
			b.unasked("run_shell", undoShell(command))
		}
		b.undo("Undone.")
		for _, name := range mine {
			b.holds(name, "mine")
		}
		if _, err := os.Stat(b.path("app/pyvenv.cfg")); (err == nil) != (len(commands) == 2) {
			t.Errorf("after %q, the environment: %v", commands, err)
		}
	}
}

func TestUndoSaysWhyNotAndReachesPastNothing(t *testing.T) {
	t.Parallel()
	b := newUndoBot(t)
	b.Start()
	b.unasked("write_file", `{"path":"earlier.txt","content":"an earlier result"}`)
	clips.Make(t, b.path("long.mp4"), "-f lavfi -i testsrc=size=32x32:rate=10:duration=900 -pix_fmt yuv420p -preset ultrafast")
	b.ana.Say(`do media_edit {"input":"long.mp4","operation":"resize","width":1920}`)
	b.ana.AwaitButton("Stop")
	b.undo("still working")
	b.ana.Say("/stop")
	b.ana.Await("Stopped")

	card, _ := b.ask("delete_file", `{"path":"long.mp4"}`)
	b.undo("waiting for an answer")
	b.ana.Tap(card, "Deny")
	b.ana.Await("Result:")
	offer := b.undo("changed no files")
	b.holds("earlier.txt", "an earlier result")
	if !strings.Contains(offer.Text, "earlier.txt") {
		t.Error(offer.Text)
	}
	b.undo("Removed")

	b.unasked("write_file", `{"path":"old.txt","content":"old"}`)
	b.Stop()
	b.must(os.RemoveAll(filepath.Join(b.Data, "private/telegram-42/checkpoints")))
	b.Start()
	b.undo("expired")

	ana, ben := b.ana.In(-7, "team"), b.ben.In(-7, "team")
	ben.Say("@" + telegramtest.Username + ` do write_file {"path":"bens.txt","content":"x"}`)
	ben.Await("Result:")
	ana.Say("@" + telegramtest.Username + ` do write_file {"path":"anas.txt","content":"x"}`)
	ana.Await("Result: Wrote anas")
	ben.Say("/undo")
	ben.Tap(ben.Await("Ana asked for those changes"), "Undo that one")
	if report := ben.Await("Removed").Text; !strings.Contains(report, "bens.txt") || strings.Contains(report, "anas") {
		t.Error(report)
	}
}
