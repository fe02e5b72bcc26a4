package workspace

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestUndoKeepsWhatItCannotMoveBack(t *testing.T) {
	for _, c := range []struct {
		request, later string
		want           Report
	}{
		{"mv d/a b; echo x > c", "echo new > d/a", Report{Removed: []string{"c"}, Skipped: []string{"d/a"}, Kept: []string{"b"}}},
		{"mv d/a b; echo more >> b", "echo new > d/a", Report{Skipped: []string{"d/a"}, Kept: []string{"b"}}},
		{"cp d/a b; echo edited > d/a", "echo new > d/a", Report{Skipped: []string{"d/a"}, Kept: []string{"b"}}},
		{"mv z y; mv d/a z", "mkdir d/a", Report{Skipped: []string{"d/a"}, Kept: []string{"y", "z"}}},
		{"mv d e", "mkdir d; echo new > d/a", Report{Restored: []string{"d/"}, Skipped: []string{"d/a"}, Kept: []string{"e/a"}}},
		// This shows only once the new name has gone.
		{"mkdir e; mv d/a e/b", "rmdir d; echo file > d", Report{Skipped: []string{"d/a"}, Kept: []string{"e/b"}}},
	} {
		t.Run(c.request, func(t *testing.T) {
			s := fresh(t)
			s.write("d/a", "first")
			s.write("z", "other")
			start := s.tree()
			s.must(s.shell("run", c.request))
			s.must(s.shell("later", c.later))
			kept := s.tree()
			c.want.Run = "run"
			same(t, s.undo("run"), c.want)
			delete(kept, "/c")
			s.expect(kept)
			s.undo("later")
			s.undo("run")
			s.expect(start)
		})
	}
}

func TestRedoKeepsWhatItCannotMoveAgain(t *testing.T) {
	s := fresh(t)
	s.write("a", "first")
	s.must(s.shell("run", "mv a b"))
	s.step(false)
	s.write("b", "new")
	same(t, s.step(true), Report{Run: "run", Skipped: []string{"b"}, Kept: []string{"a"}})
	s.holds("a", "first")
}

func TestANameThatIsTakenDuringTheRequestLosesNothing(t *testing.T) {
	s := fresh(t)
	s.write("a", "first")
	s.must(s.shell("run", "mv a b"))
	s.receive("a", "second")
	s.must(s.shell("run", "mv a c"))
	s.step(false)
	s.holds("b", "first")
	s.holds("a", "second")
}

func TestUndoingRenamesNeverLosesAFile(t *testing.T) {
	for seed := range uint64(60) {
		s, random := fresh(t), rand.New(rand.NewPCG(seed, 4))
		pick := func() string { return s.path([]string{"a", "b", "c", "d", "d/a", "d/b", "e", "e/a"}[random.IntN(8)]) }
		for _, name := range []string{"a", "b", "d/a", "d/b"} {
			s.write(name, "was "+name)
		}
		s.run("run", func() {
			for range 5 {
				_ = syscall.Rename(pick(), pick())
			}
		})
		for range 3 {
			_, _ = syscall.Rename(pick(), pick()), os.WriteFile(pick(), []byte("later"), 0o644)
		}
		before := s.tree()
		report := s.step(false)
		for path, content := range before {
			if strings.Contains(content, "was ") && !slices.Contains(slices.Collect(maps.Values(s.tree())), content) {
				t.Fatalf("seed %d: %s was lost; report %+v", seed, path, report)
			}
		}
	}
}

func TestARepositoryIsOneThing(t *testing.T) {
	s := fresh(t)
	commit := func(n int) {
		s.run(fmt.Sprint(n), func() {
			s.write(fmt.Sprint("r/.git/objects/", n, "/x"), "object")
			s.write("r/.git/main", fmt.Sprint(n))
		})
	}
	commit(1)
	commit(2)
	commit(3)
	want := s.tree()
	same(t, s.undo("2"), Report{Run: "2", Skipped: []string{"r/.git/"}})
	s.expect(want)
	same(t, s.undo("3"), Report{Run: "3", Restored: []string{"r/.git/"}})
	s.undo("2")
	same(t, s.undo("1"), Report{Run: "1", Removed: []string{"r/"}})
}

func TestAPipeIsUndoneAndRedone(t *testing.T) {
	s := fresh(t)
	before := s.tree()
	s.must(s.shell("run", "mkfifo -m 664 pipe; mkdir d; mkfifo d/pipe"))
	after := s.tree()
	same(t, s.step(false), Report{Run: "run", Removed: []string{"d/", "pipe"}})
	s.expect(before)
	s.step(true)
	s.expect(after)
}

func TestAFileThatGotPastItsLeaseIsCalledLost(t *testing.T) {
	needsLeases(t)
	for _, thenWrites := range []bool{false, true} {
		s := fresh(t)
		s.large("big", "the video")
		_, err := s.For(&Call{RunsCode: true}).Record(t.Context(), "run", func() error {
			file, err := os.OpenFile(s.path("big"), os.O_RDONLY|os.O_TRUNC, 0)
			s.must(err)
			if thenWrites {
				s.write("big", "spoilt")
			}
			return file.Close()
		})
		s.must(err)
		same(t, s.step(false), Report{Run: "run", Uncovered: []string{"big"}})
	}
}
