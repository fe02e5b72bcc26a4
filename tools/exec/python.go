package exec

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"remora/tools"
)

// venv is the workspace's Python environment.
const venv = ".venv"

// AssessPython judges code that another capability will run, as run_python's is.
func AssessPython(ctx context.Context, env *tools.Env, a *tools.Assessment, code string) {
	_ = python.assess(ctx, env, codeInput{Code: code}, a) // it never fails
}

// Pip installs packages into the workspace's venv, through the guard.
func Pip(ctx context.Context, env *tools.Env, packages []string) (tools.Result, error) {
	if err := makeVenv(ctx, env); err != nil {
		return tools.Result{}, err
	}
	pip := []string{filepath.Join(env.Workspace.Dir(), venv, "bin", "python"), "-m", "pip", "install", "--progress-bar=off", "--"}
	return run(ctx, env, Command(env, true, append(pip, packages...)...), 600)
}

// makeVenv gives pip somewhere to install, since the system's Python is read-only.
func makeVenv(ctx context.Context, env *tools.Env) error {
	// Undo brings back a deleted environment without its packages, pip among them.
	found, _ := fs.Glob(os.DirFS(env.Workspace.Dir()), venv+"/lib/python*/site-packages/pip")
	if len(found) > 0 && exists(env, filepath.Join(venv, "bin", "pip")) {
		return nil
	}
	result, err := run(ctx, env, Command(env, false, "python3", "-Im", "venv", venv), 120)
	if err == nil && result.Failed {
		err = fmt.Errorf("the Python environment %s could not be made. %s", venv, result.Text)
	}
	return err
}
