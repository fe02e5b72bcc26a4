package fs

import (
	"context"

	"remora/internal/syntax"
	"remora/tools"
)

// save writes the change, and adds the file's syntax errors to the result, which saves the model a run.
func (r rewrite) save(ctx context.Context, env *tools.Env, rel string, result tools.Result) (tools.Result, error) {
	if err := env.Workspace.Write(rel, r.content); err != nil {
		return tools.Result{}, err
	}
	result.Text += syntax.Note(ctx, env.Sandbox, env.Workspace, rel)
	return result, nil
}
