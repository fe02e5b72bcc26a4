package workflows

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"remora/approvals"
	"remora/locales"
	"remora/tools"
)

type submitInput struct {
	Description string      `json:"description,omitempty" jsonschema:"a few words, shown to the user"`
	Nodes       []nodeInput `json:"nodes" min:"1"`
}

func (s *service) submitWorkflowRun() *tools.Tool {
	return tools.New(tools.Spec[submitInput]{
		Name: "submit_workflow_run", Capability: capability, Risk: approvals.Medium, Repeatable: true, Unlocked: true, TextUse: tools.TextMayHaveMask,
		Description: "Start a workflow in the background, and get its id at once. Each node is a run that begins when its dependencies are done and gets their outputs; ready nodes run in parallel. A failed node pauses it. The user sees a live checklist and gets the last nodes' outputs.",
		Assess: func(ctx context.Context, env *tools.Env, in submitInput, a *tools.Assessment) error {
			w, err := s.planWorkflow(env, in)
			if err != nil {
				return err
			}
			var previews []string
			for _, node := range w.Nodes {
				previews = append(previews, previewNode(node))
				s.children.AskBeforeLeaving(env, a, node.Terms)
			}
			a.Title, a.Preview = locales.New("workflow.submit_title").With("Title", w.Title), strings.Join(previews, "\n\n")
			return s.checkRoom(ctx, env, w)
		},
		Run: func(ctx context.Context, env *tools.Env, in submitInput) (tools.Result, error) {
			w, err := s.planWorkflow(env, in)
			if err != nil {
				return tools.Result{}, err
			}
			return tools.Textf("Started in the background.\nworkflow_id: %s", w.ID), s.start(ctx, env, w)
		},
	})
}

func (s *service) planWorkflow(env *tools.Env, in submitInput) (w Workflow, err error) {
	if most := s.limits.MaxNodes; len(in.Nodes) > most {
		return w, fmt.Errorf("too many nodes: a workflow has at most %d, and this has %d", most, len(in.Nodes))
	}
	nodes := make([]Node, len(in.Nodes))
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
