// Package artifacts holds the tools that keep a chat's files apart from its workspace.
package artifacts

import (
	"remora/internal/artifacts"
	"remora/tools"
)

const capability = "artifacts"

func init() {
	tools.RegisterCapability(tools.Capability{Name: capability, OptIn: true, Summary: "keep finished files outside the workspace, and fetch them again"})
}

func kept(env *tools.Env) *artifacts.Store { return tools.Service[*artifacts.Store](env.Services) }

// locate gives the operator's rules a path, and where its links lead.
func locate(env *tools.Env, path string, a *tools.Assessment) error {
	rel, err := env.Workspace.Resolve(path)
	if err != nil {
		return err
	}
	target, err := env.Workspace.Real(rel)
	a.Subjects = []string{rel, target}
	return err
}
