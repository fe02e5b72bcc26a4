package workflows

import (
	"cmp"
	"context"

	"remora/approvals"
	"remora/locales"
	"remora/tools"
)

type delegateInput struct {
	Profile     string `json:"profile,omitempty" jsonschema:"by default this run's"`
	Prompt      string `json:"prompt" jsonschema:"the whole task; the run sees nothing else" min:"1" max:"20000"`
	Description string `json:"description,omitempty" jsonschema:"a few words, shown to the user"`
}

func (s *service) delegateRun() *tools.Tool {
	return tools.New(tools.Spec[delegateInput]{
		Name: "delegate_run", Capability: capability, Risk: approvals.Low, Repeatable: true, Unlocked: true, TextUse: tools.TextMayHaveMask,
		Description: "Start a background run under a profile, and get its id at once. It goes on after you answer. The user gets its report and files, and you are told how it ended, so there is no need to poll.",
		Assess: func(ctx context.Context, env *tools.Env, in delegateInput, a *tools.Assessment) error {
			w, err := s.planDelegation(env, in)
			if err != nil {
				return err
			}
			a.Title, a.Preview = locales.New("workflow.delegate_title").With("Title", w.Title), previewNode(w.Nodes[0])
			s.children.AskBeforeLeaving(env, a, w.Nodes[0].Terms)
			return s.checkRoom(ctx, env, w)
		},
		Run: func(ctx context.Context, env *tools.Env, in delegateInput) (tools.Result, error) {
			w, err := s.planDelegation(env, in)
			if err != nil {
				return tools.Result{}, err
			}
			return tools.Textf("Started in the background.\nrun_id: %s", w.ID), s.start(ctx, env, w)
		},
	})
}

func (s *service) planDelegation(env *tools.Env, in delegateInput) (Workflow, error) {
	node, err := s.newNode(env, nodeInput{ID: "task", Profile: in.Profile, Prompt: in.Prompt})
	if err != nil {
		return Workflow{}, err
	}
	w, err := s.plan(env, "run_", cmp.Or(oneLine(in.Description), node.Prompt), []Node{node})
	w.Delegated = true
	return w, err
}
