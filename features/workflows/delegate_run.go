package workflows

import (
	"cmp"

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
	spec := tools.Spec[delegateInput]{
		Name: "delegate_run", Risk: approvals.Low,
		Description: "Start a background run under a profile, and get its id at once. It goes on after you answer. The user gets its report and files, and you are told how it ended, so there is no need to poll.",
	}
	return startTool(s, spec, locales.New("workflow.delegate_title"), "run_id", s.planDelegation)
}

func (s *service) planDelegation(env *tools.Env, in delegateInput) (Workflow, error) {
	node, err := s.newNode(env, nodeInput{ID: "task", Profile: in.Profile, Prompt: in.Prompt})
	if err != nil {
		return Workflow{}, err
	}
	w, err := s.plan(env, "run_", cmp.Or(oneLine(in.Description), node.Prompt), []*Node{node})
	w.Delegated = true
	return w, err
}
