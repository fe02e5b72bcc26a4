package remote

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"remora/approvals"
	"remora/approvals/shell"
	"remora/features/remote/machines"
	"remora/locales"
	"remora/tools"
	"remora/tools/exec"
)

// longestCommand is what Linux takes in one argument.
const longestCommand = 127 << 10

type execInput struct {
	Command string `json:"command"`
	Timeout int    `json:"timeout,omitempty" default:"120" min:"1" max:"3600" jsonschema:"seconds"`
	Network bool   `json:"network,omitempty" jsonschema:"for the local sandbox; a remote one always has the internet"`
}

func (s *sandboxes) sandboxExec() *tools.Tool {
	return tools.New(tools.Spec[execInput]{
		Name: "sandbox_exec", Capability: "sandbox", Risk: approvals.Medium, Unlocked: true, RunsCode: true,
		Description: "Run Bash in this chat's sandbox. A remote one has the internet and its own files, which last between calls; " +
			"move files with sandbox_upload and sandbox_download. The local one works in the workspace.",
		Assess: s.assessExec,
		Run: func(ctx context.Context, env *tools.Env, in execInput) (tools.Result, error) {
			return s.use(ctx, local{env, in.Network}, time.Duration(in.Timeout)*time.Second, func(m machines.Machine) (tools.Result, error) {
				return m.Run(ctx, in.Command, in.Timeout)
			})
		},
	})
}

func (s *sandboxes) assessExec(ctx context.Context, env *tools.Env, in execInput, a *tools.Assessment) error {
	if err := checkText("the command", in.Command, longestCommand); err != nil {
		return err
	}
	name, err := s.service(env)
	if err != nil {
		return err
	}
	if name == "" {
		return exec.AssessShell(ctx, env, exec.ShellInput{Command: in.Command, Network: in.Network}, a)
	}
	// Even a plain read stays medium, since waking the sandbox costs money.
	v := shell.Classify(in.Command)
	a.Title, a.Reason = locales.New("remote.run").With("Service", name), locales.New("remote.internet")
	a.Preview, a.PreviewLanguage, a.Basis = in.Command, "bash", name
	a.Subjects, a.Opaque = v.Commands, v.Opaque
	if v.Risk == approvals.High {
		makeHigh(a, v.Reason)
		a.Grant = tools.Grant{Needs: []string{fmt.Sprintf("remote:%x", sha256.Sum256([]byte(in.Command)))}, Scope: locales.New("remote.scope_exact")}
		return nil
	}
	if v.Risk > approvals.None && afterOutsideContent(env) {
		makeHigh(a, locales.New("remote.outside"))
	}
	const grant = "remote:run:"
	a.Grant = tools.Grant{Needs: []string{grant + a.Risk.String()}, Also: []string{grant + approvals.Medium.String()}, Scope: locales.New("remote.scope_run")}
	return nil
}

// makeHigh raises a call to high risk, and keeps its earlier reason on the card as a warning.
func makeHigh(a *tools.Assessment, reason locales.Text) {
	a.Warnings = []locales.Text{a.Reason}
	a.Risk, a.Reason = approvals.High, reason
}

// afterOutsideContent reports whether outside content may have told a model to carry data away.
func afterOutsideContent(env *tools.Env) bool { return env.Outside && !env.Run.Direct }
