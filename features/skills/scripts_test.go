package skills

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"remora/approvals/profile"
	"remora/store"
	"remora/tools"
)

func TestAllowedTools(t *testing.T) {
	const all = "a.js scripts/b.py scripts/c.sh"
	for line, want := range map[string]string{
		"":                                         all,
		"allowed-tools: Read, Bash":                all,
		"allowed-tools: run_*":                     all,
		"allowed-tools: ['@sandbox']":              all,
		"allowed-tools: Bash(*)":                   all,
		"allowed-tools: Read Grep":                 "",
		"allowed-tools: []":                        "",
		"allowed-tools: Bash(git:*) Bash(jq *)":    "",
		"allowed-tools: Bash(python -m pip:*)":     "",
		"allowed-tools: Bash(python:*)":            "scripts/b.py",
		"allowed-tools: Bash(node *) Bash(sh:*)":   "a.js scripts/c.sh",
		"allowed-tools: Bash(python3 scripts/*)":   "scripts/b.py",
		"allowed-tools: Bash(./scripts/c.sh:*)":    "scripts/c.sh",
		"allowed-tools: Bash(${DIR}/scripts/*.py)": "scripts/b.py",
	} {
		skill, err := parse([]byte("---\nname: a\ndescription: b\n" + line + "\n---"))
		must(t, err)
		folder := Folder{Skill: skill, Files: []string{"a.js", "notes.md", "scripts/b.py", "scripts/c.sh"}}
		if got := strings.Join(folder.Scripts(), " "); got != want {
			t.Errorf("%q permits %q", line, got)
		}
	}
}

func TestScriptArchivesTheSkillThatItChecked(t *testing.T) {
	const front = "---\nname: menu\ndescription: Menus.\n"
	l := NewLibrary(t.TempDir(), &profile.Set{})
	add(t, l, zipOf("SKILL.md", front+"allowed-tools: Read\n---", "notes.txt", "", "run.sh", "echo forbidden"))
	must(t, os.Rename(l.path("menu"), l.path(".other")))
	add(t, l, zipOf("SKILL.md", front+"---", "notes.txt", "", "run.sh", "echo permitted"))
	swap := func() {
		for _, move := range [][2]string{{"menu", ".aside"}, {".other", "menu"}, {".aside", ".other"}} {
			if err := os.Rename(l.path(move[0]), l.path(move[1])); err != nil {
				t.Error(err)
			}
		}
	}
	run := func() error {
		var archive bytes.Buffer
		_, _, _, err := l.Script(&tools.Env{Run: store.Run{Direct: true}}, "menu", "run.sh", &archive)
		if err == nil && !strings.Contains(archive.String(), "echo permitted") {
			t.Fatal("the archive holds another skill than the one that was checked")
		}
		return err
	}
	must(t, run())

	var stop atomic.Bool
	var swapping sync.WaitGroup
	defer swapping.Wait()
	defer stop.Store(true)
	swapping.Go(func() {
		for !stop.Load() {
			swap()
		}
	})
	for range 2000 {
		_ = run() // It fails while the skill is absent, or is the other.
	}
}
