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
)

// longestCommand is what Linux takes in one argument.
const longestCommand = 127 << 10

type execInput struct {
	Command string `json:"command"`
	Timeout int    `json:"timeout,omitempty" default:"120" min:"1" max:"3600" jsonschema:"seconds"`
	Network bool   `json:"network,omitempty" jsonschema:"for the local sandbox; a remote one always has the internet"`
}

func (in execInput) timeout() time.Duration { return time.Duration(in.Timeout) * time.Second }

func init() {
	tools.Register(tools.Spec[execInput]{
		Name: "sandbox_exec", Capability: "sandbox", Risk: approvals.Medium, Unlocked: true, RunsCode: true,
		Description: "Run Bash in this chat's sandbox. A remote one has the internet and its own files, which last between calls; " +
			"move files with sandbox_upload and sandbox_download. The local one works in the workspace.",
		Assess: assessExec,
		Run: func(ctx context.Context, env *tools.Env, in execInput) (tools.Result, error) {
			return inSandbox(ctx, local{env, in.Network}, in.timeout(), func(m machines.Machine) (tools.Result, error) {
				report, err := m.Run(ctx, in.Command, in.timeout())
				return tools.Result{Text: report.Text, Failed: report.Failed, Outside: in.Network || isRemote(m)}, err
			})
		},
	})
}

func assessExec(ctx context.Context, env *tools.Env, in execInput, a *tools.Assessment) error {
	if err := checkText("the command", in.Command, longestCommand); err != nil {
		return err
	}
	name, err := service(env)
	if err != nil {
		return err
	}
	if name == "" {
		call, err := local{env, in.Network}.shell(in.Command, in.timeout())
		if err == nil {
			*a, err = call.Assess(ctx, env)
		}
		return err
	}
	// Even a plain read stays medium, since waking the sandbox costs money.
	v := shell.Classify(in.Command)
	a.Title, a.Reason = locales.New("remote.run").With("Service", name), locales.New("remote.internet")
	a.Preview, a.PreviewLanguage, a.Basis, a.Subjects, a.Opaque = in.Command, "bash", name, v.Commands, v.Opaque
	if v.Risk == approvals.High {
		a.Risk, a.Reason, a.Warnings = v.Risk, v.Reason, []locales.Text{a.Reason}
		a.Grant = tools.Grant{Needs: []string{fmt.Sprintf("remote:%x", sha256.Sum256([]byte(in.Command)))}, Scope: locales.New("remote.scope_exact")}
		return nil
	}
	if v.Risk > approvals.None && swayed(env) {
		a.Risk, a.Reason, a.Warnings = approvals.High, locales.New("remote.outside"), []locales.Text{a.Reason}
	}
	const grant = "remote:run:"
	a.Grant = tools.Grant{Needs: []string{grant + a.Risk.String()}, Also: []string{grant + approvals.Medium.String()}, Scope: locales.New("remote.scope_run")}
	return nil
}

// swayed reports whether outside content may have told a model to carry data away.
func swayed(env *tools.Env) bool { return env.Outside && !env.Run.Direct }
