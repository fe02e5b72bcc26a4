package data

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"remora/approvals"
	"remora/internal/workspace"
	"remora/locales"
	"remora/tools"
	"remora/tools/exec"
)

type installInput struct {
	Packages []string `json:"packages" min:"1" max:"20"`
}

// requirement is a name with optional extras and versions: no option, path or address.
var requirement = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*(\[[\w,.-]+\])?( *(==|>=|<=|~=|!=|<|>) *[\w.*+!-]+,?)*$`)

func init() {
	tools.Register(tools.Spec[installInput]{
		Name: "install_package", Capability: capability, Risk: approvals.High, Repeatable: true, Programs: python, RunsCode: true,
		Description: "Install Python packages with pip, for the kernel and run_python. The kernel already has pandas, numpy, matplotlib and openpyxl.",
		Assess: func(_ context.Context, _ *tools.Env, in installInput, a *tools.Assessment) error {
			for _, name := range in.Packages {
				if !requirement.MatchString(name) {
					return fmt.Errorf("%q is not a package's name, such as scipy or scipy==1.14", name)
				}
			}
			a.Title, a.Reason, a.Warnings = locales.New("analysis.install"), locales.New("analysis.installs"), []locales.Text{workspace.Caveat()}
			a.AlwaysAsks, a.Subjects, a.Preview = true, in.Packages, strings.Join(in.Packages, "\n")
			return nil
		},
		Run: func(ctx context.Context, env *tools.Env, in installInput) (tools.Result, error) {
			return exec.Pip(ctx, env, in.Packages)
		},
	})
}
