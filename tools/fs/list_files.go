package fs

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/internal/workspace"
	"remora/tools"
	"remora/tools/fs/place"
)

// A listing stops at so many lines, and a folder below the top at so many names.
const (
	mostLines = 400
	mostNames = 40
)

type listInput struct {
	Path  string `json:"path,omitempty"`
	Depth int    `json:"depth,omitempty" default:"2" min:"1"`
}

func init() {
	tools.Register(tools.Spec[listInput]{
		Name: "list_files", Aliases: []string{"list_dir"}, Capability: "fs", Core: true, Repeatable: true,
		Description: "Show a folder's tree.",
		Assess: func(_ context.Context, env *tools.Env, in listInput, a *tools.Assessment) error {
			return assessRead(env, in.Path, a)
		},
		Run: listFiles,
	})
}

func listFiles(_ context.Context, env *tools.Env, in listInput) (tools.Result, error) {
	top, err := place.Open(env.Workspace, in.Path)
	if err != nil {
		return tools.Result{}, err
	}
	defer top.Root.Close()
	info, err := top.Root.Stat(top.Rel)
	if err != nil {
		return tools.Result{}, top.Explain(err)
	}
	t := tree{root: top.Root, sizes: true}
	if !info.IsDir() {
		return tools.Result{Text: t.describe(top.Rel)}, nil
	}
	t.add(top.Rel, "", in.Depth)
	if len(t.lines) == 0 {
		return tools.Result{Text: "The folder is empty."}, nil
	}
	return tools.Result{Text: strings.Join(t.lines, "\n")}, nil
}

// tree draws folders as indented lines.
type tree struct {
	root  *workspace.Root
	sizes bool
	lines []string
}

func (t *tree) add(dir, indent string, depth int) {
	entries, err := t.root.ReadDir(dir)
	switch {
	case err != nil:
		t.lines = append(t.lines, indent+"(cannot be read)")
	case indent != "" && len(entries) > 0 && (depth == 0 || len(t.lines) >= mostLines || machineMade(filepath.Base(dir), entries)):
		t.lines[len(t.lines)-1] += fmt.Sprintf(" (%d inside)", len(entries))
		return
	}
	for i, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case path == ".remora":
		case indent != "" && i >= mostNames || i >= mostLines || len(t.lines) >= 2*mostLines:
			t.lines = append(t.lines, fmt.Sprintf("%s… %d more; use glob", indent, len(entries)-i))
			return
		case entry.IsDir():
			t.lines = append(t.lines, indent+entry.Name()+"/")
			t.add(path, indent+"  ", depth-1)
		default:
			t.lines = append(t.lines, indent+t.describe(path))
		}
	}
}

func (t *tree) describe(path string) string {
	name := filepath.Base(path)
	switch info, err := t.root.Lstat(path); {
	case err != nil || !t.sizes:
		return name
	case info.Mode()&os.ModeSymlink != 0:
		return name + " (link)"
	default:
		return name + " (" + humanize.Bytes(uint64(info.Size())) + ")"
	}
}
