package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"remora/test/kit/rig"
	_ "remora/tools/fs"
)

// sourceTree returns a bot whose workspace has 10,000 files of about 3 KB, 20 a folder.
func sourceTree(b *testing.B) *rig.Rig {
	r := rig.New(b)
	for i := range 10_000 {
		var text strings.Builder
		for line := range 60 {
			fmt.Fprintf(&text, "func handle%d(request Request) { return send(%d) }\n", line, i*line)
		}
		if i%500 == 0 {
			text.WriteString("// Needle in file\n")
		}
		r.Write(fmt.Sprintf("part%d/unit%d/file%d.go", i/500, i/20, i), text.String())
	}
	return r
}

// inTree returns a function that runs a program in the workspace.
func inTree(b *testing.B, r *rig.Rig, program string, args ...string) func() {
	return func() {
		cmd := exec.Command(program, args...)
		cmd.Dir = r.Workspace().Dir()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v: %s", program, err, out)
		}
	}
}

// compareTurns runs two functions by turns, and returns their medians in milliseconds.
func compareTurns(ours, theirs func()) (float64, float64) {
	var a, b []time.Duration
	for range 31 {
		a, b = append(a, timed(1, ours)...), append(b, timed(1, theirs)...)
	}
	return percentile(a, 50), percentile(b, 50)
}

// The checkpoint is all that a call pays: the scans before and after it, and their commits.
func BenchmarkCheckpoint(b *testing.B) {
	r := sourceTree(b)
	git := func(args ...string) func() {
		return inTree(b, r, "git", append([]string{"--git-dir", r.Workspace().Dir() + ".git", "--work-tree", ".",
			"-c", "user.name=bench", "-c", "user.email=bench@example.org", "-c", "gc.auto=0"}, args...)...)
	}
	checkpoint := func() {
		if changed, err := r.Workspace().Record(b.Context(), "run", func() error { return nil }); changed || err != nil {
			b.Fatal(changed, err)
		}
	}
	report(b, percentile(timed(1, checkpoint), 50), "first-ms")
	git("init", "-q")()
	git("add", ".")()
	git("commit", "-qm", "files")()
	ours, theirs := compareTurns(checkpoint, git("status", "--porcelain"))
	report(b, ours, "checkpoint-ms")
	report(b, theirs, "git-status-ms")
	atMost(b, ours/theirs, 1.5, "times-git-status")
}

func BenchmarkGrep(b *testing.B) {
	r := sourceTree(b)
	for name, pattern := range map[string]string{"word": "needle", "regexp": `needle \w+ (file|folder)`} {
		ours, theirs := compareTurns(func() {
			if out := r.Tool("grep", map[string]string{"pattern": pattern}); strings.Count(out.Text, "Needle") != 20 {
				b.Fatal(out.Text)
			}
		}, inTree(b, r, "rg", "-in", pattern, "."))
		report(b, ours, name+"-ms")
		report(b, theirs, name+"-ripgrep-ms")
		atMost(b, ours/theirs, 2, name+"-times-ripgrep")
	}
}
