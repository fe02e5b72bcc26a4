package workflows

import "remora/tools"

func cancelWorkflowRun() *tools.Tool {
	return cancelTool("cancel_workflow_run",
		"Stop a workflow for good, with its running nodes and all that they started.",
		func(in workflowInput) string { return in.WorkflowID })
}
