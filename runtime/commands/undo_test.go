package commands_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"remora/internal/chat"
	"remora/runtime/attachments"
	"remora/test/kit/rig"
	_ "remora/tools/fs"
)

func exists(r *rig.Rig, name string) bool {
	_, err := os.Lstat(r.Path(name))
	return err == nil
}

func deletes(path string) rig.Step {
	return rig.Calls(rig.Call("delete_file", map[string]string{"path": path}))
}

func TestUndoAndRedoADeletion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t)
		r.Write("old/a.txt", "kept")
		r.Say("/undo")
		r.Await("nothing to undo")

		r.Model.Script(deletes("old"), rig.Says("gone"))
		r.Say("delete old")
		r.Tap(r.Await("Delete the folder `old` and the 1 item"), "Approve")
		r.Await("gone")
		r.Restart()
		r.Tap(r.AwaitButton("Undo"), "Undo")
		undone := r.Await("Restored:\n- `old/`")
		if r.Read("old/a.txt") != "kept" {
			t.Fatal("the file did not come back")
		}
		r.Say("and now?")
		r.Await("re: ")
		if requests := r.Model.Requests(); !strings.Contains(fmt.Sprint(requests[len(requests)-1].Messages), "reversed") {
			t.Error("the model was not told")
		}
		r.Tap(undone, "Redo")
		r.Await("Removed:")
		if exists(r, "old") {
			t.Fatal("redo left the folder")
		}
		r.Say("/redo")
		r.Await("nothing to redo")
	})
}

func TestWordsUndoOnlyRightAfterAChange(t *testing.T) {
	for _, words := range []string{"oops undo that pls", "Deshazlo", "верни как было", "撤销"} {
		synctest.Test(t, func(t *testing.T) {
			r := rig.New(t)
			change := func(name string) {
				r.Model.Script(rig.Calls(rig.Call("write_file", map[string]string{"path": name, "content": "x"})), rig.Says("wrote "+name))
				r.Say("write it")
				r.Await("wrote " + name)
			}
			change("a")
			r.Say("thanks")
			r.Await("re: thanks")
			r.Say(words)
			r.Await("re: " + words)
			change("b")
			r.Receive(chat.Incoming{From: rig.Member, Text: words})
			r.Await("asked for those changes")
			r.Say(words)
			r.Await("Removed:\n- `b`")
			r.Say(words)
			r.Await("nothing to undo")
			if !exists(r, "a") || exists(r, "b") {
				t.Error("wrong files after undo")
			}
		})
	}
}

func TestOnlyTheStarterOrAnOwnerUndoesAndNotDuringTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t)
		r.Write("a", "1")
		r.Write("b", "2")
		r.Model.Script(deletes("a"), deletes("b"), rig.Says("finished"))
		r.Say("delete both")
		r.Tap(r.Await("Delete `a`"), "Approve")
		second := r.Await("Delete `b`")
		r.Say("/undo")
		r.Await("waiting for an answer")
		r.Tap(second, "Approve")
		r.Await("finished")
		r.Receive(chat.Incoming{From: rig.Member, Text: "/undo"})
		r.Await("asked for those changes")
		if exists(r, "a") {
			t.Fatal("a member undid the owner's run")
		}
		r.Write("b", "newer")
		r.Say("/undo")
		r.Await("left alone:\n- `b`")
		if r.Read("a") != "1" || r.Read("b") != "newer" {
			t.Fatal("wrong files after undo")
		}
	})
}

func TestBrowseAndFetchFiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t)
		r.Say("/files")
		r.Await("no files")
		for i := range 10 {
			name := fmt.Sprintf("docs/n%d.txt", i)
			r.Write(name, name)
			if err := os.Chtimes(r.Path(name), time.Time{}, time.Unix(int64(i+1), 0)); err != nil {
				t.Fatal(err)
			}
		}
		r.Say("/files")
		r.Tap(r.AwaitButton("docs"), "docs")
		r.Tap(r.Await("Page 1 of 2"), "▶️")
		page := r.Await("Page 2 of 2")
		r.Tap(page, "n0.txt")
		if got := r.AwaitFile(); string(got.Contents[0]) != "docs/n0.txt" {
			t.Errorf("sent %q", got.Contents)
		}
		if err := os.Remove(r.Path("docs/n1.txt")); err != nil {
			t.Fatal(err)
		}
		r.Tap(page, "n1.txt")
		r.Await("There is no file `docs/n1.txt`")
		r.Say("/files ../..")
		r.Await("outside this chat")
	})
}

func TestLeftoversAreTidiedButNotUnsentFiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t)
		r.Write("a.txt", "waiting")
		scratch, _ := r.Workspace().Scratch()
		orphan, _ := attachments.Spool(r.Workspace(), "x", strings.NewReader("x"))
		r.Refuse(func(chat.Address, chat.Outgoing) error {
			return &chat.SendError{Err: os.ErrDeadlineExceeded, RetryAfter: 30 * time.Hour}
		})
		r.Say("/files a.txt")
		synctest.Wait()
		outbox, _ := r.Workspace().Private("outbox")
		spooled, _ := os.ReadDir(outbox)
		for _, entry := range spooled {
			_ = os.Chtimes(outbox+"/"+entry.Name(), time.Time{}, time.Now().Add(-time.Hour))
		}
		_ = os.Chtimes(scratch, time.Time{}, time.Now().Add(-time.Hour))
		r.Refuse(nil)
		time.Sleep(31 * time.Hour)
		if got := r.AwaitFile(); string(got.Contents[0]) != "waiting" {
			t.Errorf("sent %q", got.Contents)
		}
		for _, path := range []string{scratch, orphan.Path} {
			if _, err := os.Stat(path); err == nil {
				t.Errorf("%s is still there", path)
			}
		}
	})
}
