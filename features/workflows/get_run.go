package workflows

import "remora/tools"

type getRunInput struct {
	RunID       string `json:"run_id" jsonschema:"from delegate_run, or workflow_id/node" min:"1"`
	WaitSeconds int    `json:"wait_seconds,omitempty" jsonschema:"first wait this long at most for it to end" min:"0" max:"86400"`
}

func getRun() *tools.Tool {
	return statusTool("get_run",
		"Get a background run's state and, once it has ended, its report.",
		func(in getRunInput) statusQuery { return statusQuery{id: in.RunID, seconds: in.WaitSeconds} })
}
