package skills

import (
	"strings"
	"testing"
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
