package processes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"remora/approvals"
	"remora/approvals/shell"
	"remora/features/processes/procs"
	"remora/internal/chat"
	"remora/internal/sandbox"
	"remora/locales"
	"remora/tools"
	"remora/tools/exec"
)

// startWait is how long start_process waits before it reports. That is enough to catch most typos and quick servers, which saves the model a call.
const startWait = 500 * time.Millisecond

type startInput struct {
	Command string            `json:"command"`
	Name    string            `json:"name,omitempty" max:"60"`
	Cwd     string            `json:"cwd,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Network bool              `json:"network,omitempty" jsonschema:"reach the internet; serving needs none"`
}

func (s *service) startProcess() *tools.Tool {
	return tools.New(tools.Spec[startInput]{
		Name: "start_process", Aliases: []string{"start_background_process"}, Capability: "exec", Risk: approvals.Medium, Unlocked: true, Stores: true, RunsCode: true,
		Description: "Start a server or a long job in the background (no trailing &). This chat's commands and browser reach it at localhost; the user cannot, so show them screenshots.",
		Assess:      assessStart, Run: s.start,
	})
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// script is the whole call as one piece of Bash, so that what is judged and shown is what runs.
func (in startInput) script(env *tools.Env) (string, error) {
	if err := exec.CheckCommand(in.Command); err != nil {
		return "", err
	}
	var lines []string
	add := func(prefix, value string) error {
		quoted, err := syntax.Quote(value, syntax.LangBash)
		lines = append(lines, prefix+quoted)
		return err
	}
	if _, err := exec.Folder(env, in.Cwd); err != nil {
		return "", err
	}
	if rel, _ := env.Workspace.Resolve(in.Cwd); rel != "." {
		if err := add("cd ", "./"+rel); err != nil {
			return "", err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.Env)) {
		if !variableName.MatchString(name) {
			return "", fmt.Errorf("%q is not a variable's name", name)
		}
		if err := add("export "+name+"=", in.Env[name]); err != nil {
			return "", err
		}
	}
	return strings.Join(append(lines, strings.TrimSpace(in.Command)), "\n"), nil
}

func assessStart(ctx context.Context, env *tools.Env, in startInput, a *tools.Assessment) error {
	script, err := in.script(env)
	if err != nil {
		return err
	}
	v := shell.Classify(script)
	if v.Risk < approvals.High {
		v.Risk, v.Reason = approvals.Medium, locales.New("exec.keeps_running")
	}
	a.Title = locales.New("exec.start")
	exec.AssessBash(ctx, env, a, v, script, in.Network)
	if env.Sandbox.Kind() == sandbox.Landlock && !in.Network {
		exec.MakeHigh(a, locales.New("exec.listens"))
		a.Grant.Needs = append(a.Grant.Needs, "listen")
	}
	if a.Risk == approvals.High {
		a.Warnings = append(a.Warnings, locales.New("exec.keeps_running"))
	}
	return nil
}

func (s *service) start(ctx context.Context, env *tools.Env, in startInput) (tools.Result, error) {
	script, err := in.script(env)
	if err != nil {
		return tools.Result{}, err
	}
	// Without the wait, a command that ends in & would be killed as its shell exits.
	c := exec.Command(env, in.Network, "bash", "-c", "--", script+"\n\nstatus=$?; wait; exit $status")
	c.Listen, c.Watch = true, env.Workspace.WatchBackground
	name := cmp.Or(strings.TrimSpace(in.Name), chat.Clip(strings.Join(strings.Fields(in.Command), " "), 40))
	var p *procs.Proc
	var isNew bool
	err = env.Publish(ctx, func() (err error) {
		p, isNew, err = s.table.Start(procs.Spec{Name: name, Command: script, At: env.At, Starter: env.Run.Starter.ID, Run: c, Workspace: env.Workspace})
		return err
	})
	if err != nil {
		return tools.Result{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, startWait)
	defer cancel()
	p.Await(ctx, func(ports []int, _ bool) bool { return len(ports) > 0 || !isNew })
	result := report(p, 20, "")
	if !isNew {
		result.Text = "Already running: " + result.Text
	}
	return result, nil
}
