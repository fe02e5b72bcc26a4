package workspace

import (
	"errors"
	"os"
	"os/exec"
	"testing"
)

// naming runs a command that is known to change some paths. It waits out the tick of the disk's clock.
func (s space) naming(run, command string, paths ...string) bool {
	s.t.Helper()
	changed, err := s.For(&Call{RunsCode: true, Replaces: paths}).Record(s.t.Context(), run, func() error {
		cmd := exec.Command("sh", "-c", "sleep 0.02; "+command)
		cmd.Dir = s.Dir()
		return cmd.Run()
	})
	s.must(err)
	return changed
}

func withPackages(t *testing.T) space {
	s := fresh(t)
	s.write("node_modules/lib/index.js", "mine")
	s.write("main.js", "main")
	return s
}

func TestWhatACallNamesAmongPackagesIsUndone(t *testing.T) {
	for command, path := range map[string]string{
		"echo edited > node_modules/lib/index.js":                           "node_modules/lib/index.js",
		"rm node_modules/lib/index.js":                                      "node_modules/lib/index.js",
		"mv main.js node_modules":                                           "node_modules/main.js",
		"mv node_modules/lib vendor":                                        "node_modules/lib",
		"mkdir -p node_modules/new/src; echo x > node_modules/new/src/x.js": "node_modules/new/src/x.js",
	} {
		t.Run(command, func(t *testing.T) {
			s := withPackages(t)
			before := s.tree()
			s.naming("run", command, path)
			after := s.tree()
			s.tidy()
			if report := s.step(false); len(report.Altered)+len(report.Skipped)+len(report.Failed) > 0 {
				t.Errorf("%+v", report)
			}
			s.expect(before)
			s.step(true)
			s.expect(after)
			s.step(false)
			s.expect(before)
		})
	}
}

func TestOtherChangesAmongPackagesAreOwnedUpTo(t *testing.T) {
	for command, counts := range map[string]bool{
		"echo edited > node_modules/lib/index.js": true, "rm node_modules/lib/index.js": true, "rm -r node_modules/lib": true, "mkdir node_modules/new": true,
		"cat node_modules/lib/index.js": false, "mkdir node_modules/lib/__pycache__; echo x > node_modules/lib/__pycache__/x": false,
	} {
		t.Run(command, func(t *testing.T) {
			s := withPackages(t)
			if changed := s.naming("run", command); changed != counts {
				t.Fatalf("changed is %v", changed)
			} else if changed {
				same(t, s.step(false), Report{Run: "run", Altered: []string{"node_modules/"}})
			}
			if s.naming("next", "true") {
				t.Error("the next request was blamed")
			}
		})
	}
}

func TestUndoingAnInstallSparesALaterEdit(t *testing.T) {
	s := fresh(t)
	const path = "node_modules/lib/index.js"
	s.naming("install", "mkdir -p node_modules/lib; echo theirs > "+path)
	s.naming("install", "echo patched > "+path, path)
	s.naming("edit", "printf mine > "+path, path)
	same(t, s.undo("install"), Report{Run: "install", Skipped: []string{path}})
	s.holds(path, "mine")
	s.undo("edit")
	same(t, s.undo("install"), Report{Run: "install", Removed: []string{"node_modules/"}})
}

func TestAnEditAmongPackagesThatCannotBeKeptAsks(t *testing.T) {
	s := fresh(t)
	s.limits.Quota = 3 * LargestCopied / 2
	const path = "node_modules/big"
	s.large(path, "weights")
	_, err := s.For(&Call{Replaces: []string{path}}).Record(t.Context(), "run", func() error { return os.Remove(s.path(path)) })
	if _, gone := os.Stat(s.path(path)); !errors.Is(err, ErrAtStake) || gone != nil {
		t.Fatal(err, gone)
	}
}

func TestOnlyAWholeFolderOfPackagesIsCalledBeyondUndo(t *testing.T) {
	s := withPackages(t)
	for path, want := range map[string]int{".": 1, "node_modules": 1, "node_modules/lib": 0, "node_modules/lib/index.js": 0} {
		if survey, err := s.Survey(t.Context(), "", path); err != nil || len(survey.Uncovered) != want {
			t.Errorf("%s: %q, %v", path, survey.Uncovered, err)
		}
	}
}
