package workflows

import "remora/tools"

type workflowInput struct {
	WorkflowID string `json:"workflow_id" min:"1"`
}

func getWorkflowRun() *tools.Tool {
	return statusTool("get_workflow_run",
		"Get a workflow's status, and each node's state and output.",
		func(in workflowInput) statusQuery { return statusQuery{id: in.WorkflowID} })
}
