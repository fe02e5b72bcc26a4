package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWhatRulesAllow(t *testing.T) {
	rules := Rules{Read: []string{"docs", "*.csv"}, Write: []string{"./out/"}, Deny: []string{"*.key", "docs/hr/**"}}
	for path, want := range map[string][2]bool{
		"docs/a.txt": {true, false}, "x/docs/a.txt": {true, false}, "deep/down/t.csv": {true, false}, "notes.txt": {false, false},
		"out": {true, true}, "out/a/b": {true, true}, "x/out/b": {false, false}, "outer": {false, false},
		"out/a.key": {false, false}, "out/A.KEY": {false, false}, "out/a.key/b": {false, false},
		"docs/hr": {false, false}, "docs/hr/pay.csv": {false, false}, "docs/hrm": {true, false},
	} {
		if got := [2]bool{rules.allow(path, reading), rules.allow(path, writing)}; got != want {
			t.Errorf("%s: read and write are %v, want %v", path, got, want)
		}
	}
	if none := (Rules{Write: []string{}}); none.IsZero() || none.allow("a", writing) || !none.allow("a", reading) {
		t.Error("an empty write list must allow reading alone")
	}
	for _, glob := range []string{"", "/etc", "../x", "a[", `docs\hr`} {
		if (Rules{Deny: []string{glob}}).Check() == nil {
			t.Errorf("%q was taken", glob)
		}
	}
}

func TestNoWayAroundRules(t *testing.T) {
	whole := New(t.TempDir(), t.TempDir())
	for _, name := range []string{"secret/pay.txt", "out/keep/a.key", "out/b.txt", "c.txt"} {
		if err := whole.Write(name, []byte(name)); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"out/file": "../secret/pay.txt", "out/dir": "../secret", "out/ro": "../c.txt", "out/dangling": "../secret/new"} {
		if err := os.Symlink(target, filepath.Join(whole.Dir(), link)); err != nil {
			t.Fatal(err)
		}
	}
	w := whole.Within(Rules{Deny: []string{"secret"}}).Within(Rules{Write: []string{"out"}, Deny: []string{"*.key"}})
	root, err := w.Root()
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	failed := func(_ any, err error) error { return err }
	for what, err := range map[string]error{
		"open": failed(w.Open("secret/pay.txt")), "open by a link": failed(w.Open("out/file")), "open in a linked folder": failed(root.Open("out/dir/pay.txt")),
		"climb from a link": failed(root.ReadFile("out/dir/../secret/pay.txt")), "stat": failed(root.Stat("secret")), "list": failed(root.ReadDir("out/dir")),
		"write": w.Write("c.txt", nil), "write by a link": w.Write("out/ro", nil), "write by a dangling link": root.WriteFile("out/dangling", nil, 0o644),
		"adopt": failed(w.WriteBeside("d.txt", nil)), "mkdir": root.MkdirAll("e", 0o755), "remove a holder": root.RemoveAll("out/keep"),
		"move a holder": root.Rename("out/keep", "out/moved"), "move out": root.Rename("out/b.txt", "b.txt"), "survey": failed(w.Survey(t.Context(), "", "out")),
	} {
		if err == nil {
			t.Errorf("%s was allowed", what)
		}
	}
	if err := w.Write("out/new/f.txt", nil); err != nil {
		t.Error(err)
	}
	var seen []string
	err = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		seen = append(seen, path)
		return err
	})
	if want := []string{".", "c.txt", "out", "out/b.txt", "out/keep", "out/new", "out/new/f.txt", "out/ro"}; err != nil || !slices.Equal(seen, want) {
		t.Errorf("a walk sees %q, %v", seen, err)
	}
}
