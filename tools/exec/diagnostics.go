package exec

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"remora/internal/workspace"
	"remora/tools"
	"remora/tools/fs/place"
	"remora/tools/fs/syntax"
)

const mostChecked = 2000

type diagnosticsInput struct {
	Path string `json:"path,omitempty" default:"." jsonschema:"a file or a folder"`
}

func init() {
	tools.Register(tools.Spec[diagnosticsInput]{
		Name: "diagnostics", Capability: "exec", Repeatable: true,
		Description: "Find syntax errors in JavaScript, Python, JSON and Go files, without running them.",
		Run:         diagnose,
	})
}

func diagnose(ctx context.Context, env *tools.Env, in diagnosticsInput) (tools.Result, error) {
	paths, err := sources(ctx, env, in.Path)
	if err != nil {
		return tools.Result{}, err
	}
	report := syntax.Check(ctx, env.Sandbox, env.Workspace, paths)
	lines := []string{fmt.Sprintf("Files checked: %d. Syntax errors: %d.", report.Checked, len(report.Problems))}
	for _, problem := range report.Problems {
		lines = append(lines, problem.String())
	}
	for _, reason := range report.Skipped {
		lines = append(lines, "Not checked: "+reason)
	}
	return tools.Result{Text: strings.Join(lines, "\n"), Failed: report.Checked == 0}, ctx.Err()
}

// sources lists the files to check, passing over installed packages and hidden folders.
func sources(ctx context.Context, env *tools.Env, from string) (paths []string, err error) {
	top, err := place.Open(env.Workspace, from)
	if err != nil {
		return nil, err
	}
	defer top.Root.Close()
	err = fs.WalkDir(top.Root.FS(), top.Rel, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case entry == nil:
			return workspace.Explain(err, from)
		case err != nil:
		case entry.IsDir() && name != top.Rel && (entry.Name()[0] == '.' || entry.Name() == "node_modules" || exists(env, path.Join(name, "pyvenv.cfg"))):
			return fs.SkipDir
		case entry.Type().IsRegular() && syntax.Known(name):
			paths = append(paths, name)
			if len(paths) > mostChecked {
				return fmt.Errorf("%s has over %d source files: name a smaller folder", from, mostChecked)
			}
		}
		return ctx.Err()
	})
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s has no JavaScript, Python, JSON or Go to check", from)
	}
	return paths, err
}
