// Package introspection holds the tools that tell the model about its own surroundings.
package introspection

import (
	"remora/tools"
	"remora/tools/connected"
)

func init() {
	tools.RegisterCapability(tools.Capability{Name: "introspection", Summary: "the time, facts about this bot and chat, connected apps", Brief: connected.Brief})
}
