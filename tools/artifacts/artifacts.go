// Package artifacts holds the tools that keep a chat's files apart from its workspace.
package artifacts

import (
	"remora/tools"
	"remora/tools/artifacts/storage"
)

const capability = "artifacts"

func init() {
	tools.RegisterCapability(tools.Capability{Name: capability, OptIn: true, Summary: "keep finished files outside the workspace, and fetch them again"})
}

func kept(env *tools.Env) *storage.Store { return tools.Service[*storage.Store](env.Services) }
