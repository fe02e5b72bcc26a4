package fs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/tools"
	"remora/tools/fs/place"
)

const (
	notesFile = "AGENTS.md"
	// longestNotes is how many characters of a notes file reach a run.
	longestNotes = 8000
	decisions    = "## Decisions\n"
)

type projectInput struct {
	Overwrite bool `json:"overwrite,omitempty" jsonschema:"scan again; the Decisions section is kept"`
}

func init() {
	tools.Register(tools.Spec[projectInput]{
		Name: "project_init", Capability: "fs", Risk: approvals.Low,
		Description: "Scan the workspace and write AGENTS.md (structure, commands, conventions, decisions), which every later run reads.",
		Assess: func(ctx context.Context, env *tools.Env, in projectInput, a *tools.Assessment) error {
			change, err := planNotes(ctx, env, in)
			if err != nil {
				return err
			}
			return change.assess(ctx, env, notesFile, a)
		},
		Run: func(ctx context.Context, env *tools.Env, in projectInput) (tools.Result, error) {
			change, err := planNotes(ctx, env, in)
			if err != nil {
				return tools.Result{}, err
			}
			return tools.Textf("Wrote %s.\n\n%s", notesFile, change.after), env.Workspace.Write(notesFile, change.content)
		},
	})
}

// projectNotes returns the workspace's notes files, which the model is given before a run.
func projectNotes(_ context.Context, env *tools.Env) string {
	var notes []string
	for _, name := range []string{notesFile, "ORCA.md"} {
		// Most chats have neither, and opening one would create their workspace.
		if _, err := os.Lstat(filepath.Join(env.Workspace.Dir(), name)); err != nil {
			continue
		}
		if doc, _ := loadDocument(env.Workspace, name); strings.TrimSpace(doc.text) != "" {
			notes = append(notes, fmt.Sprintf("[The project's notes, from %s]\n%s", name, chat.Clip(strings.ToValidUTF8(doc.text, "\uFFFD"), longestNotes)))
		}
	}
	return strings.Join(notes, "\n")
}

func planNotes(ctx context.Context, env *tools.Env, in projectInput) (rewrite, error) {
	doc, err := loadDocument(env.Workspace, notesFile)
	if err == nil && !in.Overwrite {
		return rewrite{}, errors.New(notesFile + " already exists: edit it, or set overwrite")
	} else if err != nil && !errors.Is(err, errMissing) {
		return rewrite{}, err
	}
	top, err := place.Open(env.Workspace, ".")
	if err != nil {
		return rewrite{}, err
	}
	defer top.Root.Close()
	p := project{ws: env.Workspace, kinds: map[string]int{}}
	if err := eachFolder(ctx, top, p.visit); err != nil {
		return rewrite{}, err
	}
	t := tree{root: top.Root}
	t.add(".", "", 2)
	structure := slices.DeleteFunc(t.lines, func(line string) bool { return line == notesFile })
	_, decided, _ := strings.Cut(doc.text, decisions)
	text := "# Project notes\n\n## Structure\n\n" + chat.Fence("", strings.Join(structure[:min(len(structure), 60)], "\n")) +
		"\n\n## Commands\n\n" + bullets(p.commands) + "\n## Conventions\n\n" + bullets(append(p.languages(), p.conventions...)) +
		"\n" + decisions + cmp.Or(decided, "\nAdd a line for each choice that later work should keep to, with its reason.\n")
	return rewrite{before: doc.text, after: text, content: []byte(text)}, nil
}

func bullets(items []string) string {
	if len(items) == 0 {
		return "None found.\n"
	}
	return "- " + strings.Join(items[:min(len(items), 30)], "\n- ") + "\n"
}

// project is what a scan has found.
type project struct {
	ws                    *workspace.Workspace
	kinds                 map[string]int
	commands, conventions []string
}

var usualCommands = map[string][]string{
	"go.mod": {"go build ./...", "go test ./..."}, "Cargo.toml": {"cargo build", "cargo test"},
	"requirements.txt": {"pip install -r requirements.txt"}, "pyproject.toml": {"pip install -e ."},
	"pytest.ini": {"pytest"}, "conftest.py": {"pytest"}, "docker-compose.yml": {"docker compose up"},
}

var styleFiles = []string{".editorconfig", ".eslintrc", "eslint.config", ".prettierrc", ".golangci", "ruff.toml", "tsconfig.json", "CONTRIBUTING"}

func (p *project) visit(dir string, entries []fs.DirEntry) bool {
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if entry.IsDir() || path == notesFile {
			continue
		}
		if ext := filepath.Ext(name); ext != "" && ext != name {
			p.kinds[ext]++
		}
		if slices.ContainsFunc(styleFiles, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			p.conventions = append(p.conventions, "Follow "+chat.Code(path))
		}
		for _, command := range p.commandsOf(path) {
			command = chat.Code(command)
			if dir != "." {
				command += " in " + chat.Code(dir)
			}
			p.commands = append(p.commands, command)
		}
	}
	return true
}

func (p *project) commandsOf(path string) (commands []string) {
	switch filepath.Base(path) {
	case "package.json":
		var manifest struct{ Scripts map[string]string }
		doc, _ := loadDocument(p.ws, path)
		_ = json.Unmarshal([]byte(doc.text), &manifest) // a broken one has no scripts to list
		for _, script := range slices.Sorted(maps.Keys(manifest.Scripts)) {
			commands = append(commands, "npm run "+script)
		}
	case "Makefile":
		doc, _ := loadDocument(p.ws, path)
		for _, match := range regexp.MustCompile(`(?m)^([a-zA-Z][\w-]*):(?:[^=]|$)`).FindAllStringSubmatch(doc.text, -1) {
			commands = append(commands, "make "+match[1])
		}
	}
	return append(commands, usualCommands[filepath.Base(path)]...)
}

func (p *project) languages() []string {
	kinds := slices.SortedFunc(maps.Keys(p.kinds), func(a, b string) int { return cmp.Or(p.kinds[b]-p.kinds[a], cmp.Compare(a, b)) })
	var counts []string
	for _, kind := range kinds[:min(len(kinds), 6)] {
		counts = append(counts, fmt.Sprintf("%s (%d)", kind, p.kinds[kind]))
	}
	if len(counts) == 0 {
		return nil
	}
	return []string{"Files by type: " + strings.Join(counts, ", ")}
}
