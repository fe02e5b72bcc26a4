package exec

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"remora/approvals"
	"remora/approvals/shell"
	"remora/locales"
	"remora/tools"
)

// longestCommand is what Linux takes in one argument.
const longestCommand = 128<<10 - 1

// ShellInput is the arguments of run_shell.
type ShellInput struct {
	Command string   `json:"command"`
	Timeout int      `json:"timeout,omitempty" default:"120" min:"1" max:"3600" jsonschema:"seconds"`
	Network bool     `json:"network,omitempty"`
	Secrets []string `json:"secrets,omitempty" jsonschema:"names saved by the user with /secret"`
}

func init() {
	tools.Register(tools.Spec[ShellInput]{
		Name: "run_shell", Aliases: []string{"run_command", "bash"}, Capability: "exec", Core: true, Risk: approvals.Medium, RunsCode: true,
		Description: "Run a Bash command in the workspace: move, copy, search or count files, make folders, calculate, run code. Only files persist. Offline unless network is set.",
		Assess:      AssessShell, Run: RunShell,
	})
}

// AssessShell judges a command for run_shell.
func AssessShell(ctx context.Context, env *tools.Env, in ShellInput, a *tools.Assessment) error {
	if err := CheckCommand(in.Command); err != nil {
		return err
	}
	v := shell.Classify(in.Command)
	a.Title, a.Stores = locales.New("exec.run_command"), !v.AddsNothing()
	AssessBash(ctx, env, a, v, in.Command, in.Network)
	return assessSecrets(env, a, in.Secrets)
}

// CheckCommand refuses what Bash cannot be given as an argument.
func CheckCommand(command string) error {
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

var usesPip = regexp.MustCompile(`(^|[\s;&|(])pip3?\s`)

// RunShell runs a command that AssessShell has judged.
func RunShell(ctx context.Context, env *tools.Env, in ShellInput) (tools.Result, error) {
	if env.Risk > approvals.None && usesPip.MatchString(in.Command) {
		if err := makeVenv(ctx, env); err != nil {
			return tools.Result{}, err
		}
	}
	variables, err := env.Secrets.Variables(env.Chat, in.Secrets)
	if err != nil {
		return tools.Result{}, err
	}
	c := Command(env, in.Network, "bash", "-c", "--", in.Command)
	c.Env = append(c.Env, variables...)
	return run(ctx, env, c, in.Timeout)
}

func briefSecrets(_ context.Context, env *tools.Env) string {
	names := env.Secrets.Names(env.Chat)
	if len(names) == 0 {
		return ""
	}
	return "[Saved secrets: " + strings.Join(names, ", ") + ". You never see their values; run_shell gets those named in secrets as variables.]"
}

// assessSecrets makes a call that is given secrets ask in every mode, since a command can print them in any disguise.
func assessSecrets(env *tools.Env, a *tools.Assessment, names []string) error {
	if len(names) == 0 {
		return nil
	}
	pairs, err := env.Secrets.Variables(env.Chat, names)
	var given []string
	for _, pair := range pairs {
		name, _, _ := strings.Cut(pair, "=")
		given = append(given, name)
	}
	MakeHigh(a, locales.New("secret.reason"))
	a.AlwaysAsks, a.Repeatable = true, false
	a.Warnings = append(a.Warnings, locales.New("secret.given").Code("Names", strings.Join(given, ", ")))
	return err
}
