package workflows

import (
	"context"

	"remora/tools"
)

type workflowInput struct {
	WorkflowID string `json:"workflow_id" min:"1"`
}

func getWorkflowRun() *tools.Tool {
	return tools.New(tools.Spec[workflowInput]{
		Name: "get_workflow_run", Capability: capability, Repeatable: true,
		Description: "Get a workflow's status, and each node's state and output.",
		Run: func(ctx context.Context, env *tools.Env, in workflowInput) (tools.Result, error) {
			return statusQuery{id: in.WorkflowID}.run(ctx, env)
		},
	})
}
