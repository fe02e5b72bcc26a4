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
