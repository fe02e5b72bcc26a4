package workflows

import (
	"context"

	"remora/tools"
)

type workflowInput struct {
	WorkflowID string `json:"workflow_id" min:"1"`
}

func init() {
	tools.Register(tools.Spec[workflowInput]{
		Name: "get_workflow_run", Capability: capability, Repeatable: true,
		Description: "Get a workflow's status, and each node's state and output.",
		Run: func(ctx context.Context, env *tools.Env, in workflowInput) (tools.Result, error) {
			return watch{id: in.WorkflowID}.look(ctx, env)
		},
	})
}
