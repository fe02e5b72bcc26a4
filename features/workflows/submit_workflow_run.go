package workflows

import (
	"cmp"
	"fmt"

	"remora/approvals"
	"remora/locales"
	"remora/tools"
)

type submitInput struct {
	Description string      `json:"description,omitempty" jsonschema:"a few words, shown to the user"`
	Nodes       []nodeInput `json:"nodes" min:"1"`
}

func (s *service) submitWorkflowRun() *tools.Tool {
	spec := tools.Spec[submitInput]{
		Name: "submit_workflow_run", Risk: approvals.Medium,
		Description: "Start a workflow in the background, and get its id at once. Each node is a run that begins when its dependencies are done and gets their outputs; ready nodes run in parallel. A failed node pauses it. The user sees a live checklist and gets the last nodes' outputs.",
	}
	return startTool(s, spec, locales.New("workflow.submit_title"), "workflow_id", s.planWorkflow)
}

func (s *service) planWorkflow(env *tools.Env, in submitInput) (w Workflow, err error) {
	if most := s.limits.MaxNodes; len(in.Nodes) > most {
		return w, fmt.Errorf("too many nodes: a workflow has at most %d, and this has %d", most, len(in.Nodes))
	}
	nodes := make([]*Node, len(in.Nodes))
	for i, given := range in.Nodes {
		if nodes[i], err = s.newNode(env, given); err != nil {
			return w, fmt.Errorf("node %q: %w", given.ID, err)
		}
	}
	if err := checkGraph(nodes); err != nil {
		return w, err
	}
	return s.plan(env, "wf_", cmp.Or(oneLine(in.Description), nodes[len(nodes)-1].ID), nodes)
}
