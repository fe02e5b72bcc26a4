package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/bbolt"

	"remora/internal/chat"
	"remora/internal/disk"
	"remora/locales"
)

type space struct {
	*Workspace
	t *testing.T
}

func at(t *testing.T, data string) space { return space{NewSet(data).Open("chat"), t} }

func fresh(t *testing.T) space {
	s := at(t, t.TempDir())
	s.must(os.MkdirAll(s.Dir(), 0o755))
	return s
}

func (s space) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s space) path(name string) string { return filepath.Join(s.Dir(), name) }

func (s space) write(name, content string) {
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.must(os.WriteFile(s.path(name), []byte(content), 0o644))
}

func (s space) run(run string, change func()) bool {
	s.t.Helper()
	changed, err := s.Record(s.t.Context(), run, func() error { change(); return nil })
	s.must(err)
	return changed
}

func (s space) tidy() bool {
	s.t.Helper()
	waiting, err := NewCleaner(s.Workspace).Tidy(s.t.Context())
	s.must(err)
	return waiting
}

func first(runs []string) (string, error) { return append(runs, "")[0], nil }

func (s space) step(redo bool) Report {
	s.t.Helper()
	report, err := s.History().Reverse(s.t.Context(), Reversal{ID: chat.NewToken(), Redo: redo, Choose: first})
	s.must(err)
	return report
}

func (s space) undo(run string) Report {
	s.t.Helper()
	report, err := s.History().Reverse(s.t.Context(), Reversal{ID: chat.NewToken(), Choose: func([]string) (string, error) { return run, nil }})
	s.must(err)
	return report
}

// tree reads the workspace without the code under test.
func (s space) tree() map[string]string {
	tree := map[string]string{}
	s.must(filepath.Walk(s.Dir(), func(path string, info fs.FileInfo, err error) error {
		s.must(err)
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			raw, _ := os.ReadFile(path)
			content = string(raw)
		}
		tree[strings.TrimPrefix(path, s.Dir())] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	}))
	return tree
}

func (s space) expect(want map[string]string) {
	s.t.Helper()
	if got := s.tree(); !maps.Equal(got, want) {
		s.t.Fatalf("the workspace is\n%.40q\nwant\n%.40q", got, want)
	}
}

func (s space) holds(name, want string) {
	s.t.Helper()
	if got, err := os.ReadFile(s.path(name)); string(got) != want {
		s.t.Fatalf("%s holds %.40q (%v), want %.40q", name, got, err, want)
	}
}

func same(t *testing.T, got, want Report) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("report %+v, want %+v", got, want)
	}
}

// scramble makes a few random changes. Those that the tree's shape forbids just fail.
func (s space) scramble(random *rand.Rand) {
	root, err := s.dirs.openRoot()
	s.must(err)
	defer root.Close()
	pick := func() (path string) {
		for range 1 + random.IntN(3) {
			path = filepath.Join(path, []string{"a", "a.b", "ü c"}[random.IntN(3)])
		}
		return path
	}
	for range 1 + random.IntN(6) {
		switch path := pick(); random.IntN(8) {
		case 0:
			_ = root.RemoveAll(path)
		case 1:
			_ = root.MkdirAll(path, 0o755)
		case 2:
			_ = root.Rename(path, pick())
		case 3:
			_ = root.Symlink(pick(), path)
		case 4:
			_ = root.Chmod(path, []fs.FileMode{0o700, 0o755, 0o750}[random.IntN(3)])
		default:
			_ = root.MkdirAll(filepath.Dir(path), 0o755)
			_ = root.WriteFile(path, bytes.Repeat([]byte{byte(random.IntN(3))}, []int{0, 5, 5, smallBlob + 1}[random.IntN(4)]), 0o644)
		}
	}
}

func TestUndoAndRedoRetraceEveryState(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, random := fresh(t), rand.New(rand.NewPCG(seed, 1))
			s.scramble(random)
			states := []map[string]string{s.tree()}
			for run := range 5 {
				for range 1 + random.IntN(2) {
					before := s.tree()
					if changed := s.run(fmt.Sprint(run), func() { s.scramble(random) }); changed == maps.Equal(before, s.tree()) {
						t.Fatalf("changed is %v", changed)
					}
				}
				if !maps.Equal(s.tree(), states[len(states)-1]) {
					states = append(states, s.tree())
				}
			}
			s.tidy()
			for i, moves := len(states)-1, 0; moves < 12; moves++ {
				redo := moves >= len(states)-1 && random.IntN(3) > 0
				s.step(redo)
				if redo {
					i = min(i+1, len(states)-1)
				} else {
					i = max(i-1, 0)
				}
				s.expect(states[i])
			}
		})
	}
}

func TestUndoNeverDestroysALaterChange(t *testing.T) {
	for seed := range uint64(20) {
		s, random := fresh(t), rand.New(rand.NewPCG(seed, 2))
		s.scramble(random)
		s.run("run", func() { s.scramble(random); s.scramble(random) })
		left := s.tree()
		s.scramble(random)
		later := s.tree()
		report := s.step(false)
		for path, content := range later {
			if content != left[path] && s.tree()[path] != content {
				t.Fatalf("seed %d: %s was lost; report %+v", seed, path, report)
			}
		}
	}
}

func TestSkippedFilesAreNamedAndFreedByALaterUndo(t *testing.T) {
	s := fresh(t)
	s.write("a", "0")
	s.run("one", func() { s.write("a", "1"); s.write("new/b", "1"); s.write("new/c", "1") })
	s.run("two", func() { s.write("a", "2"); s.write("new/b", "2") })
	same(t, s.undo("one"), Report{Run: "one", Removed: []string{"new/c"}, Skipped: []string{"a", "new/b"}})
	s.undo("two")
	same(t, s.undo("one"), Report{Run: "one", Restored: []string{"a"}, Removed: []string{"new/"}})
	s.holds("a", "0")
}

func TestAChangeBetweenTwoCallsSurvives(t *testing.T) {
	s := fresh(t)
	s.run("run", func() { s.write("a", "first") })
	s.run("", func() { s.write("a", "theirs"); s.write("attachment", "x") })
	s.run("run", func() { s.write("a", "second") })
	same(t, s.step(false), Report{Run: "run", Skipped: []string{"a"}})
	s.holds("a", "theirs")
	s.holds("attachment", "x")
}

func TestRewritesWithinOneTickAreSeen(t *testing.T) {
	s := fresh(t)
	for i := range 40 {
		if !s.run(fmt.Sprint(i), func() {
			s.write("a", fmt.Sprint(i%10))
			s.must(os.Chtimes(s.path("a"), time.Unix(1, 0), time.Unix(1, 0)))
		}) {
			t.Fatalf("write %d went unnoticed", i)
		}
	}
}

// TestKilled is its own child process, which dies inside a change.
func TestKilled(t *testing.T) {
	if data := os.Getenv("KILLED_IN"); data != "" {
		s := at(t, data)
		s.run("killed", func() {
			s.must(os.RemoveAll(s.path("old")))
			s.write("half", "done")
			s.must(syscall.Kill(os.Getpid(), syscall.SIGKILL))
			select {}
		})
	}
	data := t.TempDir()
	s := at(t, data)
	s.write("old/photo", strings.Repeat("\x00\xff", smallBlob))
	want := s.tree()
	child := exec.Command(os.Args[0], "-test.run=^TestKilled$")
	child.Env = append(os.Environ(), "KILLED_IN="+data)
	if out, err := child.CombinedOutput(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Fatalf("the child ended with %v: %s", err, out)
	}
	s.run("", func() { s.write("attachment", "later") })
	same(t, s.step(false), Report{Run: "killed", Restored: []string{"old/"}, Removed: []string{"half"}})
	want["/attachment"] = "-rw-r--r-- later"
	s.expect(want)
}

func TestARepeatedRequestUndoesOneRun(t *testing.T) {
	s := fresh(t)
	s.run("one", func() { s.write("a", "1"); s.write("b", "1") })
	want := s.tree()
	s.run("two", func() { s.must(os.Remove(s.path("a"))); s.write("a/x", "2"); s.write("b", "2") })
	// As a kill leaves it: the request is noted, and a is cleared but not yet restored.
	s.must(s.History().withJournal(context.Background(), func(j *journal) error {
		return j.update(func(tx *bbolt.Tx) error { return save(tx, requestsBucket, "turn", receipt{Report: Report{Run: "two"}}) })
	}))
	s.must(os.RemoveAll(s.path("a")))
	for range 2 {
		report, err := s.History().Reverse(t.Context(), Reversal{ID: "turn", Choose: first})
		s.must(err)
		same(t, report, Report{Run: "two", Restored: []string{"a", "b"}, Removed: []string{"a/x"}})
		s.expect(want)
	}
}

func TestUndoDoesNotWaitLongForTheLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fresh(t)
		s.run("run", func() {
			if _, err := s.History().Reverse(context.Background(), Reversal{}); !errors.Is(err, locales.New("workspace.busy")) {
				t.Error(err)
			}
		})
	})
}

func TestStorageIsSharedAndPruned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, content := fresh(t), strings.Repeat("x", smallBlob+1)
		objects := func() int {
			s.tidy()
			list, _ := os.ReadDir(filepath.Join(s.dirs.private, checkpointsDir, objectsDir))
			return len(list)
		}
		s.run("one", func() { s.write("a", content); s.write("b", content) })
		s.run("two", func() { s.write("a", content+"2"); s.must(os.Remove(s.path("b"))) })
		if n := objects(); n != 2 {
			t.Fatalf("%d objects, want 2", n)
		}
		time.Sleep(s.limits.CheckpointLife)
		if n := objects(); n != 1 {
			t.Fatalf("%d objects after expiry, want only the present file's", n)
		}
		same(t, s.step(false), Report{})
	})
}

func TestAnUnknownFormatIsRefusedAndDamageIsSetAside(t *testing.T) {
	s := fresh(t)
	s.must(s.History().withJournal(context.Background(), func(j *journal) error {
		return j.update(func(tx *bbolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, []byte("2")) })
	}))
	if _, err := s.Record(t.Context(), "run", func() error { return nil }); !errors.Is(err, locales.New("workspace.newer")) {
		t.Fatal(err)
	}
	s.must(os.WriteFile(filepath.Join(s.dirs.private, checkpointsDir, journalName), bytes.Repeat([]byte("junk"), 9000), 0o600))
	s.run("run", func() { s.write("a", "1") })
	same(t, s.step(false), Report{Run: "run", Removed: []string{"a"}})
}

func TestEraseLeavesNothing(t *testing.T) {
	s := fresh(t)
	s.run("run", func() { s.write("locked/a", "1"); s.must(os.Chmod(s.path("locked"), 0o500)) })
	s.must(NewCleaner(s.Workspace).Erase(t.Context()))
	for _, dir := range []string{s.Dir(), s.dirs.private} {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", dir, err)
		}
	}
	same(t, s.step(false), Report{})
}

func TestEraseEntersFoldersWhoseNamesAreNotUTF8(t *testing.T) {
	s := fresh(t)
	if os.Geteuid() == 0 || os.Mkdir(s.path("caf\xe9"), 0o755) != nil {
		t.Skip("needs a user whom modes bind, on a disk that allows the name")
	}
	s.write("caf\xe9/locked/a", "1")
	s.must(os.Chmod(s.path("caf\xe9/locked"), 0o500))
	s.must(NewCleaner(s.Workspace).Erase(t.Context()))
	if _, err := os.Stat(s.Dir()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the workspace is still there: %v", err)
	}
}

func TestAdopt(t *testing.T) {
	s := fresh(t)
	scratch, err := s.Scratch()
	s.must(err)
	source := filepath.Join(scratch, "out")
	for _, c := range [][2]string{{"one", "d/a.mp4"}, {"one", "d/a.mp4"}, {"two", "d/a-2.mp4"}} {
		s.must(os.WriteFile(source, []byte(c[0]), 0o600))
		made, _ := os.Stat(source)
		if name, err := s.Adopt(source, "d/a.mp4"); name != c[1] || err != nil {
			t.Fatalf("adopted as %q, %v; want %q", name, err, c[1])
		}
		s.holds(c[1], c[0])
		if now, _ := os.Stat(s.path(c[1])); c[0] == "two" && !os.SameFile(made, now) {
			t.Error("the file was copied")
		}
	}
	s.must(os.Symlink(s.path("d/a.mp4"), source))
	if _, err := s.Adopt(source, "leak"); err == nil || strings.Contains(err.Error(), s.dirs.private) {
		t.Errorf("adopting a link: %v", err)
	}
}

func TestReadOnlyFoldersAndOddNamesComeBack(t *testing.T) {
	s := fresh(t)
	t.Cleanup(func() { s.must(NewCleaner(s.Workspace).Erase(context.Background())) })
	s.write("cache/line\nbreak", "1")
	_ = os.WriteFile(s.path("cache/caf\xe9"), []byte("not every system allows this name"), 0o444)
	s.must(os.Chmod(s.path("cache"), 0o555))
	want := s.tree()
	s.run("run", func() { s.must(disk.RemoveAll(s.path("cache"))) })
	gone := s.tree()
	s.step(false)
	s.expect(want)
	s.step(true)
	s.expect(gone)
}
