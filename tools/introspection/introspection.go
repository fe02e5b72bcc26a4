// Package introspection holds the tools that tell the model about its own surroundings.
package introspection

import (
	"context"

	"remora/features/mcp"
	"remora/tools"
)

func init() {
	tools.RegisterCapability(tools.Capability{Name: "introspection", Summary: "time, exact sums, facts about this bot and chat, connected apps", Brief: mcp.Brief})
}

// fact registers a tool that takes no arguments, changes nothing and answers in JSON.
func fact[Out any](name, description string, find func(context.Context, *tools.Env) (Out, error)) {
	tools.Register(tools.Spec[struct{}]{
		Name: name, Capability: "introspection", Repeatable: true, Description: description,
		Run: func(ctx context.Context, env *tools.Env, _ struct{}) (tools.Result, error) {
			found, err := find(ctx, env)
			if err != nil {
				return tools.Result{}, err
			}
			return tools.JSON(found)
		},
	})
}
