package exec

import (
	"context"
	"path/filepath"

	"remora/tools"
)

// AssessPython judges code that another capability will run, as run_python's is.
func AssessPython(ctx context.Context, env *tools.Env, a *tools.Assessment, code string) {
	_ = interpreter{program: "python3", language: "Python", fence: "python"}.assess(ctx, env, codeInput{Code: code}, a) // it never fails
}

// Pip installs packages into the workspace's venv, through the guard.
func Pip(ctx context.Context, env *tools.Env, packages []string) (tools.Result, error) {
	pip := []string{filepath.Join(env.Workspace.Dir(), venv, "bin", "python"), "-m", "pip", "install", "--progress-bar=off", "--"}
	c, err := command(env, true, append(pip, packages...)...)
	if err == nil {
		err = makeVenv(ctx, env)
	}
	if err != nil {
		return tools.Result{}, err
	}
	return finish(ctx, env, c, 600)
}
