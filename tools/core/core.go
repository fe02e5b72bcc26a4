// Package core holds the tools that the agent itself works by: asking, sending, planning, sub-agents.
package core

import "remora/tools"

func init() {
	tools.RegisterCapability(tools.Capability{Name: "core", Minimal: true, Summary: "thinking aloud, checklists, sub-agents"})
}
