package core

import (
	"context"

	"remora/tools"
)

type thinkInput struct {
	Thought string `json:"thought"`
}

func init() {
	tools.Register(tools.Spec[thinkInput]{
		Name: "think", Capability: "core", Repeatable: true,
		Description: "Reason through something before acting. It has no effect.",
		Run: func(context.Context, *tools.Env, thinkInput) (tools.Result, error) {
			return tools.Result{Text: "Noted."}, nil
		},
	})
}
