package core

import (
	"cmp"
	"context"
	"fmt"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/store"
	"remora/tools"
)

const (
	taskSteps = 20
	taskBrief = "[You are a sub-agent. Do this task, then answer with a short report for the agent that sent you; the user does not see it.]"
)

type taskInput struct {
	Description string `json:"description" jsonschema:"a few words, shown to the user" min:"1"`
	Prompt      string `json:"prompt" jsonschema:"the whole task; the sub-agent sees nothing else" min:"1"`
	Model       string `json:"model,omitempty" jsonschema:"provider/name; by default this chat's"`
	MaxSteps    int    `json:"max_steps,omitempty" min:"1" max:"40"`
}

// New returns the tool that starts sub-agents, which nest at most maxDepth deep. The others need nothing, and register themselves.
func New(children tools.Children, maxDepth int) tools.Bundle {
	task := tools.New(tools.Spec[taskInput]{
		Name: "task", Aliases: []string{"spawn_agent"}, Capability: "core", Risk: approvals.Low, TextUse: tools.TextMayHaveMask,
		// Its only effect is the commit that starts the child, which takes the lock for its own calls.
		Repeatable: true, Unlocked: true, Parallel: true,
		Description: "Hand a self-contained task to a sub-agent with a fresh context and the same tools, and get its report. Several in one reply run in parallel.",
		Assess: func(_ context.Context, env *tools.Env, in taskInput, a *tools.Assessment) error {
			a.Title, a.Preview = locales.New("task.title").With("Description", chat.Clip(in.Description, 100)), in.Prompt
			if depth(env) >= maxDepth {
				return fmt.Errorf("sub-agents nest at most %d deep; do this yourself", maxDepth)
			}
			if in.Model == "" {
				return nil
			}
			children.AskBeforeLeaving(env, a, store.Terms{Model: in.Model})
			return children.Models.Check(in.Model)
		},
		Run: func(_ context.Context, env *tools.Env, in taskInput) (tools.Result, error) {
			return startTask(children, env, in)
		},
	})
	return tools.Bundle{Tools: []*tools.Tool{task}}
}

func depth(env *tools.Env) int {
	if parent := env.Run.Terms.Parent; parent != nil {
		return parent.Depth
	}
	return 0
}

func startTask(children tools.Children, env *tools.Env, in taskInput) (tools.Result, error) {
	terms, err := children.Terms(env, "")
	if err != nil {
		return tools.Result{}, err
	}
	terms.Origin = store.FromParent
	terms.Model, terms.MaxSteps = cmp.Or(in.Model, terms.Model), cmp.Or(in.MaxSteps, taskSteps)
	terms.Parent = &store.Parent{Conversation: env.Conversation, Run: env.Run.ID, Wait: env.Call, Root: env.Run.Root(), Depth: depth(env) + 1}
	terms.Parent.Job = env.Run.Job()
	child := store.ChildConversation("task", env.Call)
	// The prompt is context, since what counts as the user's own words is trusted further.
	parts := []transcript.Part{{Text: taskBrief + "\n" + in.Prompt, Context: true}}
	event := store.Event{
		Kind: store.EventRequest, At: env.At, From: env.Run.Starter, Outside: env.Outside,
		Request: &store.Request{Parts: parts, Terms: terms},
	}
	return tools.Result{
		Wait:   &tools.Wait{Children: []chat.ConversationID{child}},
		Commit: func(tx *store.Tx) { tx.Post(child, event) },
	}, nil
}
