package workflows

import (
	"context"

	"remora/tools"
)

type getRunInput struct {
	RunID       string `json:"run_id" jsonschema:"from delegate_run, or workflow_id/node" min:"1"`
	WaitSeconds int    `json:"wait_seconds,omitempty" jsonschema:"first wait this long at most for it to end" min:"0" max:"86400"`
}

func getRun() *tools.Tool {
	return tools.New(tools.Spec[getRunInput]{
		Name: "get_run", Capability: capability, Repeatable: true,
		Description: "Get a background run's state and, once it has ended, its report.",
		Run: func(ctx context.Context, env *tools.Env, in getRunInput) (tools.Result, error) {
			return statusQuery{id: in.RunID, seconds: in.WaitSeconds}.run(ctx, env)
		},
		Resume: func(ctx context.Context, env *tools.Env, in getRunInput, _ tools.Woken) (tools.Result, error) {
			return statusQuery{id: in.RunID}.run(ctx, env)
		},
	})
}
