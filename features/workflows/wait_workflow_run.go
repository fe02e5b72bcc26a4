package workflows

import (
	"context"

	"remora/tools"
)

type waitInput struct {
	WorkflowID     string `json:"workflow_id" min:"1"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty" default:"3600" min:"1" max:"86400"`
}

func waitWorkflowRun() *tools.Tool {
	return tools.New(tools.Spec[waitInput]{
		Name: "wait_workflow_run", Capability: capability, Repeatable: true,
		Description: "Wait until a workflow ends or pauses, or the user writes, and get its status and outputs. If it ends meanwhile, giving the user its results is left to you.",
		Run: func(ctx context.Context, env *tools.Env, in waitInput) (tools.Result, error) {
			return statusQuery{id: in.WorkflowID, seconds: in.TimeoutSeconds}.run(ctx, env)
		},
		Resume: func(ctx context.Context, env *tools.Env, in waitInput, _ tools.Woken) (tools.Result, error) {
			return statusQuery{id: in.WorkflowID}.run(ctx, env)
		},
	})
}
