package exec

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"remora/approvals"
	"remora/approvals/shell"
	"remora/locales"
	"remora/tools"
)

// longestCommand is what Linux takes in one argument.
const longestCommand = 128<<10 - 1

type shellInput struct {
	Command string   `json:"command"`
	Timeout int      `json:"timeout,omitempty" default:"120" min:"1" max:"3600" jsonschema:"seconds"`
	Network bool     `json:"network,omitempty"`
	Secrets []string `json:"secrets,omitempty" jsonschema:"names saved by the user with /secret"`
}

func init() {
	tools.Register(tools.Spec[shellInput]{
		Name: "run_shell", Aliases: []string{"run_command", "bash"}, Capability: "exec", Core: true, Risk: approvals.Medium, RunsCode: true,
		Description: "Run a Bash command in the workspace: move, copy, search or count files, make folders, calculate, run code. Only files persist. Offline unless network is set.",
		Assess: func(ctx context.Context, env *tools.Env, in shellInput, a *tools.Assessment) error {
			if err := checkCommand(in.Command); err != nil {
				return err
			}
			a.Title = locales.New("exec.run_command")
			v := shell.Classify(in.Command)
			assess(ctx, env, a, v, in.Command, "bash", in.Network)
			a.Stores = !v.AddsNothing()
			if v.Risk > approvals.None {
				findTargets(env.Workspace, a, v, in.Command)
			}
			return assessSecrets(env, a, in.Secrets)
		},
		Run: runShell,
	})
}

func checkCommand(command string) error {
	switch {
	case strings.TrimSpace(command) == "":
		return errors.New("the command is empty")
	case len(command) > longestCommand:
		return errors.New("the command is over 128 KB: write it to a file and run that")
	case strings.ContainsRune(command, 0):
		return errors.New("a command cannot hold a NUL character")
	}
	return nil
}

func runShell(ctx context.Context, env *tools.Env, in shellInput) (tools.Result, error) {
	c, err := command(env, in.Network, "bash", "-c", "--", in.Command)
	if err == nil && env.Risk > approvals.None && usesPip.MatchString(in.Command) {
		err = makeVenv(ctx, env)
	}
	if err != nil {
		return tools.Result{}, err
	}
	variables, err := env.Secrets.Variables(env.Chat, in.Secrets)
	if err != nil {
		return tools.Result{}, err
	}
	c.Env = append(c.Env, variables...)
	return finish(ctx, env, c, in.Timeout)
}

var usesPip = regexp.MustCompile(`(^|[\s;&|(])pip3?\s`)

// makeVenv gives pip somewhere to install, since the system's Python is read-only.
func makeVenv(ctx context.Context, env *tools.Env) error {
	// Undo brings back a deleted environment without its packages, pip among them.
	if found, _ := fs.Glob(os.DirFS(env.Workspace.Dir()), venv+"/lib/python*/site-packages/pip"); len(found) > 0 && has(env, filepath.Join(venv, "bin", "pip")) {
		return nil
	}
	c, err := command(env, false, "python3", "-Im", "venv", venv)
	if err != nil {
		return err
	}
	result, err := finish(ctx, env, c, 120)
	if err == nil && result.Failed {
		err = fmt.Errorf("the Python environment %s could not be made. %s", venv, result.Text)
	}
	return err
}
