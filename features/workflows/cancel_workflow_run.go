package workflows

import (
	"context"

	"remora/approvals"
	"remora/tools"
)

func cancelWorkflowRun() *tools.Tool {
	return tools.New(tools.Spec[workflowInput]{
		Name: "cancel_workflow_run", Capability: capability, Risk: approvals.Low, Repeatable: true, Unlocked: true,
		Description: "Stop a workflow for good, with its running nodes and all that they started.",
		Assess: func(ctx context.Context, env *tools.Env, in workflowInput, a *tools.Assessment) error {
			return assessCancel(ctx, env, in.WorkflowID, a)
		},
		Run: func(ctx context.Context, env *tools.Env, in workflowInput) (tools.Result, error) {
			return cancelTarget(ctx, env, in.WorkflowID)
		},
	})
}
