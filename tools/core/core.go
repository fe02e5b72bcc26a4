// Package core holds the tools that the agent itself works by: asking, sending, planning, sub-agents.
package core

import "remora/tools"

func init() {
	tools.RegisterCapability(tools.Capability{Name: "core", Minimal: true, Summary: "thinking aloud, checklists, sub-agents"})
}

// New returns the tool that starts sub-agents. The others need nothing, and register themselves.
func New(children tools.Children, maxDepth int) tools.Bundle {
	return tools.Bundle{Tools: []*tools.Tool{taskTool(children, maxDepth)}}
}
