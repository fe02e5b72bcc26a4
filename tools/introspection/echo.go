package introspection

import (
	"context"

	"remora/tools"
)

type echoInput struct {
	Text string `json:"text"`
}

func init() {
	tools.Register(tools.Spec[echoInput]{
		Name: "echo", Capability: "introspection", Repeatable: true,
		Description: "Return the text unchanged, to test a connection.",
		Run: func(_ context.Context, _ *tools.Env, in echoInput) (tools.Result, error) {
			return tools.Result{Text: in.Text}, nil
		},
	})
}
