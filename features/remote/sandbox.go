// Package remote holds the tools that run commands in a chat's local or remote sandbox.
package remote

import "remora/tools"

func init() {
	tools.RegisterCapability(tools.Capability{Name: "sandbox", OptIn: true, Brief: brief, Summary: "a separate machine for commands, skills' scripts"})
}
