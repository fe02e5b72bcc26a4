package workflows

import (
	"cmp"
	"context"

	"remora/approvals"
	"remora/features/workflows/workflow"
	"remora/locales"
	"remora/tools"
)

type delegateInput struct {
	Profile     string `json:"profile,omitempty" jsonschema:"by default this run's"`
	Prompt      string `json:"prompt" jsonschema:"the whole task; the run sees nothing else" min:"1" max:"20000"`
	Description string `json:"description,omitempty" jsonschema:"a few words, shown to the user"`
}

func init() {
	tools.Register(tools.Spec[delegateInput]{
		Name: "delegate_run", Capability: capability, Risk: approvals.Low, Repeatable: true, Unlocked: true,
		Description: "Start a background run under a profile, and get its id at once. It goes on after you answer. The user gets its report and files, and you are told how it ended, so there is no need to poll.",
		Assess: func(ctx context.Context, env *tools.Env, in delegateInput, a *tools.Assessment) error {
			w, err := in.plan(env)
			if err != nil {
				return err
			}
			a.Title, a.Preview = locales.New("workflow.delegate_title").With("Title", w.Title), preview(w.Nodes[0])
			tools.Service[tools.Children](env.Services).AskBeforeLeaving(env, a, w.Nodes[0].Terms)
			return checkRoom(ctx, env, w)
		},
		Run: func(ctx context.Context, env *tools.Env, in delegateInput) (tools.Result, error) {
			w, err := in.plan(env)
			if err != nil {
				return tools.Result{}, err
			}
			return tools.Textf("Started in the background.\nrun_id: %s", w.ID), start(ctx, env, w)
		},
	})
}

func (in delegateInput) plan(env *tools.Env) (workflow.Workflow, error) {
	node, err := nodeInput{ID: "task", Profile: in.Profile, Prompt: in.Prompt}.build(env)
	if err != nil {
		return workflow.Workflow{}, err
	}
	w, err := plan(env, "run_", cmp.Or(oneLine(in.Description), node.Prompt), []workflow.Node{node})
	w.Delegated = true
	return w, err
}
