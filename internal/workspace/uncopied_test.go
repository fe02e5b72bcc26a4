package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// large makes a sparse file that is too large to be copied ahead, and starts with mark.
func (s space) large(name, mark string) {
	s.write(name, mark)
	s.must(os.Truncate(s.path(name), LargestCopied+1))
}

// heads reads each file's mode, size and first bytes.
func (s space) heads() map[string]string {
	heads := map[string]string{}
	s.must(filepath.Walk(s.Dir(), func(path string, info os.FileInfo, err error) error {
		s.must(err)
		head := make([]byte, 12)
		if !info.Mode().IsRegular() {
			heads[strings.TrimPrefix(path, s.Dir())] = info.Mode().String()
			return nil
		}
		in, err := os.Open(path)
		s.must(err)
		n, _ := in.Read(head)
		heads[strings.TrimPrefix(path, s.Dir())] = fmt.Sprintf("%v %d %q", info.Mode(), info.Size(), head[:n])
		return in.Close()
	}))
	return heads
}

func (s space) expectHeads(want map[string]string) {
	s.t.Helper()
	if got := s.heads(); !maps.Equal(got, want) {
		s.t.Fatalf("the workspace is\n%v\nwant\n%v", got, want)
	}
}

// shell runs a command as a call of run's, approved for what is at stake.
func (s space) shell(run, command string) error {
	s.t.Helper()
	ctx, stop := context.WithCancelCause(s.t.Context())
	defer stop(nil)
	call := &Call{Text: command, RunsCode: true, Stop: stop}
	stake, err := s.History().AtStake(ctx, call)
	s.must(err)
	call.Approved = stake.Paths
	_, err = s.For(call).Record(s.t.Context(), run, func() error {
		cmd := exec.CommandContext(ctx, "sh", "-c", command)
		cmd.Dir = s.Dir()
		return cmd.Run()
	})
	return err
}

func needsLeases(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has leases")
	}
}

func TestALargeFileComesBackFromAnyChange(t *testing.T) {
	for _, command := range []string{
		"rm d/big", "mv small d/big", "rm -r d", ": > d/big", "echo more >> d/big", "mv d e", "chmod 600 d/big",
		"printf changed | dd of=d/big conv=notrunc", "mv d/big moved; : > moved", "ln d/big twin; rm d/big; echo x > twin",
		"touch -r d/big small; printf changed | dd of=d/big conv=notrunc; touch -r small d/big", "mkdir node_modules; mv d/big node_modules",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			s := fresh(t)
			s.write("small", "small")
			s.large("d/big", "the video")
			before := s.heads()
			s.must(s.shell("run", command))
			after := s.heads()
			if report := s.step(false); len(report.Skipped)+len(report.Uncovered)+len(report.Failed) > 0 {
				t.Errorf("%+v", report)
			}
			s.expectHeads(before)
			if !strings.Contains(command, "node_modules") {
				s.step(true)
				s.expectHeads(after)
			}
		})
	}
}

func TestALargeFileIsNotCopiedUntilItChanges(t *testing.T) {
	needsLeases(t)
	s := fresh(t)
	s.large("big", "the video")
	s.must(s.shell("read", "head -c 9 big > start; mv big moved"))
	s.step(false)
	if _, err := os.Stat(s.path("big")); err != nil || s.copies() != 0 || len(s.History().held.list()) != 0 {
		t.Errorf("checkpoints hold %d bytes and %d links", s.copies(), len(s.History().held.list()))
	}
}

func TestALargeFileIsRetracedThroughRequests(t *testing.T) {
	s := fresh(t)
	s.limits.CheckpointSize = 10 * LargestCopied
	states := []map[string]string{s.heads()}
	for i, command := range []string{"echo made > a; truncate -s 101000000 a", "mv a b", "echo more >> b", "rm b"} {
		s.must(s.shell(fmt.Sprint(i), command))
		states = append(states, s.heads())
	}
	for _, want := range slices.Backward(states[:4]) {
		s.step(false)
		s.expectHeads(want)
	}
	for _, want := range states[1:] {
		s.step(true)
		s.expectHeads(want)
	}
}

func TestWithNoRoomAWriteInPlaceWaitsForApproval(t *testing.T) {
	needsLeases(t)
	s := fresh(t)
	s.limits.Quota = 3 * LargestCopied / 2
	s.large("big", "the video")
	before := s.heads()
	s.must(s.shell("unrelated", "true"))
	const command = "echo spoilt > big"
	if err := s.shell("run", command); !errors.Is(err, ErrAtStake) {
		t.Fatal(err)
	}
	s.expectHeads(before)
	if stake, err := s.History().AtStake(t.Context(), &Call{Text: command}); err != nil || !stake.Stopped || fmt.Sprint(stake.Paths) != "[big]" {
		t.Fatalf("%+v, %v", stake, err)
	}
	s.must(s.shell("run", command))
	same(t, s.step(false), Report{Run: "run", Uncovered: []string{"big"}})
	s.holds("big", "spoilt\n")
}

func TestAWriterThatWillNotWaitGetsThroughTheSecondTime(t *testing.T) {
	needsLeases(t)
	s := fresh(t)
	s.large("big", "the video")
	want := s.heads()
	// This opens the file with O_NONBLOCK.
	_ = s.shell("run", "truncate -s 3 big")
	s.must(s.shell("run", "truncate -s 3 big"))
	s.holds("big", "the")
	s.step(false)
	s.expectHeads(want)
}

func TestALargeFileSurvivesAKillAfterItsRemoval(t *testing.T) {
	data := t.TempDir()
	s := at(t, data)
	s.large("old/film", "the video")
	want := s.heads()
	child := exec.Command(os.Args[0], "-test.run=^TestKilled$")
	child.Env = append(os.Environ(), "KILLED_IN="+data)
	if err := child.Run(); err == nil {
		t.Fatal("the child lived")
	}
	s.step(false)
	s.expectHeads(want)
}

func TestOnlyInstalledPackagesAreLeftOut(t *testing.T) {
	s := fresh(t)
	const site = "app/lib/python3.12/site-packages/"
	for _, name := range []string{"app/main.py", "app/lib/mine.py", "app/bin/run", "stray/lib/x/site-packages/mine", ".remora/mine", strings.Repeat("d/", 100) + "deep"} {
		s.write(name, "mine")
	}
	s.write("stray/pyvenv.cfg", "")
	mine := s.tree()
	spoil := func() {
		for path, content := range mine {
			if strings.HasSuffix(content, " mine") {
				s.write(path, "spoilt")
			}
		}
	}
	s.run("venv", func() { s.write("app/pyvenv.cfg", ""); s.write("app/bin/python", ""); s.write(site+"pip/x", "") })
	s.run("install", func() {
		s.write(site+"black-1.dist-info/RECORD", "../../../bin/black,sha256=x,1\n")
		s.write("app/bin/black", "script")
		spoil()
	})
	s.step(false)
	s.holds("app/bin/black", "script")
	for path, content := range mine {
		if s.tree()[path] != content {
			t.Errorf("%s was not restored", path)
		}
	}
	s.must(os.Remove(s.path("app/bin/black")))
	s.run("move", func() { s.must(os.Rename(s.path("app"), s.path("moved"))) })
	s.step(false)
	s.holds(site+"black-1.dist-info/RECORD", "../../../bin/black,sha256=x,1\n")
	s.step(false)
	s.expect(mine)
	if report := s.step(true); fmt.Sprint(report.Packages) != "["+site+"]" {
		t.Errorf("%+v", report)
	}
}

func TestAFolderTooDeepToKeepNeedsApproval(t *testing.T) {
	s := fresh(t)
	s.write(strings.Repeat("d/", deepest+1)+"file", "deep")
	if err := s.shell("run", "rm -r d"); !errors.Is(err, ErrAtStake) {
		t.Fatal(err)
	}
	s.holds(strings.Repeat("d/", deepest+1)+"file", "deep")
	s.must(s.shell("run", "rm -r d"))
	if report := s.step(false); len(report.Uncovered) != 1 {
		t.Errorf("%.80v", report)
	}
}

func TestWhatACommandMadeUnreadableIsStillKept(t *testing.T) {
	s := fresh(t)
	t.Cleanup(func() { s.must(NewCleaner(s.Workspace).Erase(context.Background())) })
	s.write("d/e/file", "mine")
	want := s.tree()
	s.must(s.shell("close", "echo new > d/e/file; chmod 0 d/e/file d/e d"))
	s.must(s.shell("remove", "chmod 700 d d/e; rm -rf d"))
	s.step(false)
	s.step(false)
	s.expect(want)
}

func TestTheLatestRequestOfEachConversationOutlivesTheSizeLimit(t *testing.T) {
	s := fresh(t)
	s.limits.CheckpointSize = 1
	for _, name := range []string{"old", "one", "two"} {
		s.write(name, name)
		conversation := strings.ReplaceAll(name, "old", "one")
		_, err := s.For(&Call{Conversation: conversation}).Record(t.Context(), name, func() error { return os.Remove(s.path(name)) })
		s.must(err)
	}
	s.tidy()
	if requests, _ := s.History().Requests(t.Context()); fmt.Sprint(slices.Sorted(maps.Keys(requests))) != "[one two]" {
		t.Errorf("%v", requests)
	}
	s.undo("one")
	s.holds("one", "one")
}

func (s space) receive(name, content string) string {
	scratch, err := s.Scratch()
	s.must(err)
	s.must(os.WriteFile(filepath.Join(scratch, "f"), []byte(content), 0o600))
	saved, err := s.Receive(s.t.Context(), filepath.Join(scratch, "f"), name)
	s.must(err)
	return saved
}

func TestAFileReceivedDuringACallIsNotTheCalls(t *testing.T) {
	for seed := range uint64(16) {
		random, set := rand.New(rand.NewPCG(seed, 3)), NewSet(t.TempDir())
		if seed%2 == 1 {
			set.Share()
		}
		s := space{set.Open("chat"), t}
		s.must(os.MkdirAll(s.Dir(), 0o755))
		s.scramble(random)
		want := s.tree()
		s.run("run", func() {
			s.scramble(random)
			switch saved := s.receive("in/photo", "the photo"); seed / 2 % 4 {
			case 1:
				s.must(os.RemoveAll(s.path("in")))
			case 2:
				s.write(saved, "spoilt")
			case 3:
				s.must(os.Rename(s.path(saved), s.path("moved")))
			}
			s.scramble(random)
		})
		s.step(false)
		want["/in"], want["/in/photo"] = "drwxr-xr-x ", "-rw-r--r-- the photo"
		s.expect(want)
	}
}

// start records a background program of run's.
func (s space) start(run, text string, p Program) (end func()) {
	view := s.For(&Call{Text: text})
	_, err := view.Record(s.t.Context(), run, func() (err error) {
		end, err = view.Background(p)
		return err
	})
	s.must(err)
	return end
}

func TestBackgroundChangesBelongToTheRunThatStartedThem(t *testing.T) {
	s := fresh(t)
	s.write("notes", "mine")
	var endServer func()
	endServer = s.start("serve", "serve", Program{Name: "server", Writing: func() []string { return []string{"log"} }, Stop: func() { endServer() }})
	endJob := s.start("job", "sed", Program{})
	s.run("report", func() { s.write("report", "1"); s.write("log", "1") })
	s.write("notes", "")
	s.write("log", "12")
	s.receive("photo", "x")
	endJob()
	same(t, s.step(false), Report{Run: "report", Removed: []string{"report"}, Unsure: []string{"report"}})
	same(t, s.undo("job"), Report{Run: "job", Restored: []string{"notes"}, Unsure: []string{"notes"}})
	same(t, s.undo("serve"), Report{Run: "serve", Removed: []string{"log"}, Stopped: []string{"server"}})
	s.write("later", "nobody's")
	same(t, s.step(false), Report{})
	s.holds("photo", "x")
}

func TestAnotherProcessSeesABackgroundProgram(t *testing.T) {
	data := t.TempDir()
	here, there := space{openShared(data), t}, space{openShared(data), t}
	here.large("big", "the video")
	want := here.heads()
	end := here.start("job", "", Program{})
	here.write("made", "1")
	if _, err := there.History().Reverse(t.Context(), Reversal{ID: "1", Choose: first}); err == nil || !strings.Contains(err.Error(), "still has a process") {
		t.Fatal(err)
	}
	here.must(os.Remove(here.path("big")))
	end()
	there.step(false)
	here.expectHeads(want)
}
