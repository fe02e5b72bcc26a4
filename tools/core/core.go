// Package core holds the tools that the agent itself works by: asking, sending, planning.
package core

import "remora/tools"

func init() {
	tools.RegisterCapability(tools.Capability{Name: "core", Summary: "thinking aloud, checklists, sub-agents"})
}
