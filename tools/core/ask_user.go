package core

import (
	"context"
	"errors"
	"slices"
	"strings"

	"remora/tools"
)

type askInput struct {
	Question string   `json:"question" min:"1" max:"2000"`
	Options  []string `json:"options,omitempty" jsonschema:"2 to 4 short answers, shown as buttons" max:"4"`
}

func init() {
	tools.Register(tools.Spec[askInput]{
		Name: "ask_user", Capability: "core", Core: true, Repeatable: true,
		Description: "Put a choice to the user and wait for the answer. Only for a decision that you cannot make; never to confirm or repeat a request.",
		Run:         askUser,
		Resume: func(_ context.Context, _ *tools.Env, _ askInput, woken tools.Woken) (tools.Result, error) {
			return tools.Textf("The user answered: %s", woken.Answer), nil
		},
	})
}

func askUser(_ context.Context, _ *tools.Env, in askInput) (tools.Result, error) {
	if len(in.Options) == 1 {
		return tools.Result{}, errors.New("give 2 to 4 options, or none for a typed answer. If the user has already said what they want, do that with another tool")
	}
	// Platforms refuse the whole message for a button without a label.
	if slices.ContainsFunc(in.Options, func(option string) bool { return strings.TrimSpace(option) == "" }) {
		return tools.Result{}, errors.New("an option is blank; give each a short text")
	}
	return tools.Result{Wait: &tools.Wait{Question: &tools.Question{Text: in.Question, Options: in.Options}}}, nil
}
