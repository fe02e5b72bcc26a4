package workflows

import "remora/tools"

type waitInput struct {
	WorkflowID     string `json:"workflow_id" min:"1"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty" default:"3600" min:"1" max:"86400"`
}

func waitWorkflowRun() *tools.Tool {
	return statusTool("wait_workflow_run",
		"Wait until a workflow ends or pauses, or the user writes, and get its status and outputs. If it ends meanwhile, giving the user its results is left to you.",
		func(in waitInput) statusQuery { return statusQuery{id: in.WorkflowID, seconds: in.TimeoutSeconds} })
}
