package fs

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remora/tools"
	"remora/tools/fs/place"
)

type globInput struct {
	Pattern string `json:"pattern" min:"1" jsonschema:"such as *.py, which matches at any depth, or src/**/*.{js,ts}"`
	Path    string `json:"path,omitempty" jsonschema:"folder to search"`
	Limit   int    `json:"limit,omitempty" default:"100" min:"1" max:"10000"`
}

func init() {
	tools.Register(tools.Spec[globInput]{
		Name: "glob", Capability: "fs", Repeatable: true,
		Description: "Find files by name, newest first. Skips .git, node_modules and venvs unless path is inside one.",
		Assess: func(_ context.Context, env *tools.Env, in globInput, a *tools.Assessment) error {
			return assessRead(env, in.Path, a)
		},
		Run: glob,
	})
}

func glob(ctx context.Context, env *tools.Env, in globInput) (tools.Result, error) {
	top, err := place.Open(env.Workspace, in.Path)
	if err != nil {
		return tools.Result{}, err
	}
	defer top.Root.Close()
	if filepath.IsAbs(in.Pattern) || strings.HasPrefix(in.Pattern, "../") {
		if in.Pattern, err = env.Workspace.Resolve(in.Pattern); err != nil {
			return tools.Result{}, err
		}
		in.Pattern = "./" + in.Pattern
	}
	matches, err := globber(top.Rel, in.Pattern)
	if err != nil {
		return tools.Result{}, err
	}
	var paths []string
	modified := map[string]time.Time{}
	err = eachFolder(ctx, top, func(dir string, entries []fs.DirEntry) bool {
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); !entry.IsDir() && matches(path) {
				if info, err := top.Root.Lstat(path); err == nil {
					paths = append(paths, path)
					modified[path] = info.ModTime()
				}
			}
		}
		return true
	})
	if len(paths) == 0 {
		return tools.Result{Text: "No file matches."}, err
	}
	slices.SortStableFunc(paths, func(a, b string) int { return modified[b].Compare(modified[a]) })
	if more := len(paths) - in.Limit; more > 0 {
		paths = append(paths[:in.Limit], fmt.Sprintf("[%d older files left out.]", more))
	}
	return tools.Result{Text: strings.Join(paths, "\n")}, err
}
