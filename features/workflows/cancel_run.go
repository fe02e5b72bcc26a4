package workflows

import (
	"context"

	"remora/approvals"
	"remora/locales"
	"remora/store"
	"remora/tools"
)

type cancelRunInput struct {
	RunID string `json:"run_id" jsonschema:"from delegate_run, or workflow_id/node" min:"1"`
}

func cancelRun() *tools.Tool {
	return cancelTool("cancel_run",
		"Stop a background run and all that it started. Stopping a workflow's node pauses the workflow.",
		func(in cancelRunInput) string { return in.RunID })
}

// cancelTool defines a tool that stops the work whose id is in its input.
func cancelTool[In any](name, description string, id func(In) string) *tools.Tool {
	return tools.New(tools.Spec[In]{
		Name: name, Capability: capability, Risk: approvals.Low, Repeatable: true, Unlocked: true, Description: description,
		Assess: func(ctx context.Context, env *tools.Env, in In, a *tools.Assessment) error {
			return assessCancel(ctx, env, id(in), a)
		},
		Run: func(ctx context.Context, env *tools.Env, in In) (tools.Result, error) {
			return cancelTarget(ctx, env, id(in))
		},
	})
}

func assessCancel(ctx context.Context, env *tools.Env, id string, a *tools.Assessment) error {
	return env.Records.View(ctx, func(tx *store.Tx) error {
		t, err := findToChange(tx, env, id)
		if t.node != nil && !t.Delegated {
			t.Title += " › " + t.node.ID
		}
		a.Title = locales.New("workflow.cancel_title").With("Title", t.Title)
		return err
	})
}

func cancelTarget(ctx context.Context, env *tools.Env, id string) (result tools.Result, err error) {
	err = env.Records.Update(ctx, func(tx *store.Tx) error {
		t, err := findToChange(tx, env, id)
		switch {
		case err != nil:
			return err
		case t.node != nil && !t.Delegated && t.node.State != NodeRunning:
			result = tools.Textf("Nothing to stop: the node is %s.", t.node.State)
		case t.node != nil && !t.Delegated:
			stopNode(tx, t.node)
			saveAndWake(tx, t.Workflow)
			result.Text = "Stopping the node, which pauses the workflow."
		case cancelUnder(tx, t.ID) == 0:
			result = tools.Textf("Nothing to stop: it is already %s.", statusOf(&t.Workflow))
		default:
			result.Text = "Stopping it and all that it started. Changes already made to files stay."
		}
		return nil
	})
	return result, err
}
