package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"remora/test/kit/needs"
	"remora/tools/data/kernel"
)

func undoPython(code string) string { return fmt.Sprintf(`{"code":%q}`, code) }

func (b undoBot) lacks(name string) {
	b.t.Helper()
	if _, err := os.Lstat(b.path(name)); err == nil {
		b.t.Errorf("%s is still there", name)
	}
}

func TestALargeFileIsNotEmptiedThroughAReadOnlyOpen(t *testing.T) {
	undoSandboxes(t, func(b undoBot) {
		b.Start()
		b.plant("big.bin", "my data", 101_000_000)
		want := b.sum("big.bin")
		result, _ := b.ask("run_python", undoPython("import os; os.open('big.bin', os.O_RDONLY | os.O_TRUNC)"))
		if strings.HasSuffix(b.t.Name(), "/none") {
			if report := b.undo("is lost").Text; !strings.Contains(report, "big.bin") {
				b.t.Error(report)
			}
			return
		}
		if b.sum("big.bin") != want || !strings.Contains(result.Text, "PermissionError") {
			b.t.Fatal(result.Text)
		}
		// 437 is openat2 and 425 io_uring_setup, on every architecture.
		result, _ = b.ask("run_python", undoPython("import ctypes as c, errno\nfor n in 437, 425:\n"+
			"  c.CDLL(None, use_errno=True).syscall(n, 0, 0, 0, 0); print(errno.errorcode[c.get_errno()], end=',')"))
		if !strings.Contains(result.Text, "ENOSYS,ENOSYS,") {
			b.t.Error(result.Text)
		}
	})
}

func TestAKernelsOwnFilesAreNoChangeButItsMappedWritesAre(t *testing.T) {
	t.Parallel()
	if _, err := kernel.Packages(); err != nil {
		needs.Missing(t, "the analysis environment")
	}
	b := newUndoBot(t, append(sharedEnvironments(), "REMORA_MODE=yolo")...)
	b.Start()
	b.plant("data.bin", "000", 0)
	b.unasked("execute_code", undoPython("1+1"))
	b.undo("changed no files")
	b.unasked("execute_code", undoPython("import mmap; f = open('data.bin', 'r+b'); m = mmap.mmap(f.fileno(), 0); m[0] = 49"))
	b.unasked("execute_code", undoPython("m[1] = 50; m.close()"))
	b.holds("data.bin", "120")
	b.undo("Restored")
	b.holds("data.bin", "100")
}

func TestUndoingARenameKeepsTheOnlyCopy(t *testing.T) {
	t.Parallel()
	b := newUndoBot(t, "REMORA_MODE=yolo")
	b.Start()
	b.plant("attachments/doc.txt", "first", 0)
	b.unasked("run_shell", undoShell("mv attachments/doc.txt final.txt"))
	b.plant("attachments/doc.txt", "second", 0)
	if report := b.undo("all that is left").Text; !strings.Contains(report, "final.txt") {
		t.Error(report)
	}
	b.holds("final.txt", "first")
	b.holds("attachments/doc.txt", "second")
}

func TestEditsAmongPackagesAreUndoneOrOwnedUpTo(t *testing.T) {
	t.Parallel()
	needs.Programs(t, "python3")
	b := newUndoBot(t, "REMORA_MODE=yolo")
	b.Start()
	const script, module = "w/node_modules/lib/index.js", "p/lib/python3.11/site-packages/foo/a.py"
	mine := []string{script, module, "p/main.py", "p/pyvenv.cfg", "p/bin/python"}
	for _, name := range mine {
		b.plant(name, "mine", 0)
	}
	for _, call := range [][2]string{
		{"edit_file", `{"path":"` + script + `","old":"mine","new":"other"}`},
		{"write_file", `{"path":"` + module + `","content":"other"}`},
		{"write_file", `{"path":"w/node_modules/new/x.js","content":"1"}`},
		{"delete_file", `{"path":"w/node_modules/lib"}`},
		{"run_shell", undoShell("cd w && echo broken > node_modules/lib/index.js")},
		{"run_shell", undoShell("mv p/main.py w/node_modules/")},
	} {
		b.unasked(call[0], call[1])
		b.undo("Undone.")
		for _, name := range mine {
			b.holds(name, "mine")
		}
		b.lacks("w/node_modules/new")
		b.lacks("w/node_modules/main.py")
	}
	b.unasked("run_python", undoPython("open('"+script+"', 'w')"))
	if report := b.undo("the changes in these stay").Text; !strings.Contains(report, "w/node_modules/") {
		t.Error(report)
	}
}

func TestUndoSaysThatABackgroundProcessMayHaveMadeAChange(t *testing.T) {
	t.Parallel()
	b := newUndoBot(t, "REMORA_MODE=yolo")
	b.Start()
	b.plant("notes.txt", "", 0)
	b.plant("job.sh", "until [ -e go ]; do sleep 0.05; done; echo job > notes.txt", 0)
	b.unasked("start_process", undoShell("sh job.sh"))
	b.unasked("run_shell", undoShell("touch go; until [ -s *.txt ]; do sleep 0.05; done; sleep 0.2; echo R > report.md"))
	report := b.undo("Redo brings them back")
	if _, doubted, _ := strings.Cut(report.Text, "Redo brings"); !strings.Contains(doubted, "notes.txt") || strings.Contains(doubted, "report.md") {
		t.Error(report.Text)
	}
	b.ana.Tap(report, "Redo")
	b.ana.Await("Redone")
	b.holds("notes.txt", "job\n")
}

func TestUndoNamesARepositoryOnceAndRemovesAPipe(t *testing.T) {
	t.Parallel()
	needs.Programs(t, "git")
	b := newUndoBot(t, "REMORA_MODE=yolo")
	b.Start()
	b.unasked("run_shell", undoShell("git init -q r; echo 1 > r/a"))
	b.unasked("run_shell", undoShell("mkfifo pipe; cd r; git add .; git -c user.name=a -c user.email=a@example.com commit -qm one"))
	if report := b.undo("the Git history in").Text; strings.Count(report, ".git") != 1 || !strings.Contains(report, "pipe") {
		t.Error(report)
	}
	b.lacks("pipe")
}
