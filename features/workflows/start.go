package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/features/workflows/workflow"
	"remora/internal/chat"
	"remora/store"
	"remora/tools"
)

type nodeInput struct {
	ID           string          `json:"id" jsonschema:"a short name, shown to the user" min:"1" max:"40"`
	Profile      string          `json:"profile,omitempty" jsonschema:"by default this run's"`
	Prompt       string          `json:"prompt" jsonschema:"the whole task; the node sees only this and its dependencies' outputs" min:"1" max:"20000"`
	DependsOn    []string        `json:"depends_on,omitempty" jsonschema:"ids of the nodes whose outputs it needs"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty" jsonschema:"a JSON Schema that its output must fit"`
}

func (in nodeInput) build(env *tools.Env) (node workflow.Node, err error) {
	node = workflow.Node{ID: oneLine(in.ID), Prompt: strings.TrimSpace(in.Prompt), State: workflow.NodePending, Outside: env.Outside}
	if node.ID == "" || node.Prompt == "" {
		return node, errors.New("its id or its prompt is blank")
	}
	node.DependsOn = addIDs(nil, in.DependsOn)
	if node.Schema, err = workflow.ReadSchema(in.OutputSchema); err != nil {
		return node, fmt.Errorf("bad output_schema: %w", err)
	}
	node.Terms, err = tools.Service[tools.Children](env.Services).Terms(env, strings.TrimSpace(in.Profile))
	return node, err
}

func addIDs(ids, more []string) []string {
	ids = slices.Clone(ids)
	for _, id := range more {
		id = oneLine(id)
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// preview shows a card's reader all that a node will be given.
func preview(node workflow.Node) string {
	heading := "# " + node.ID
	if node.Terms.Profile != "" {
		heading += " (" + node.Terms.Profile + ")"
	}
	if len(node.DependsOn) > 0 {
		heading += " ← " + strings.Join(node.DependsOn, ", ")
	}
	return strings.TrimSpace(heading + "\n" + node.Prompt + "\n" + string(node.Schema))
}

// plan returns the background work that a call would start. Its id is the same when the call is repeated.
func plan(env *tools.Env, prefix, title string, nodes []workflow.Node) (workflow.Workflow, error) {
	w := workflow.Workflow{
		ID: prefix + env.Call, Title: chat.Clip(oneLine(title), 60), Nodes: nodes, Started: time.Now(),
		Conversation: env.Conversation, At: env.At, Starter: env.Run.Starter,
		Parent: env.Run.ID, Depth: 1, Above: []string{env.Run.ID, env.Run.Root()}, Account: env.Run.Account(),
	}
	if parent := env.Run.Terms.Parent; parent != nil {
		w.Depth += parent.Depth
		w.Above = append(w.Above, parent.Run)
	}
	if most := settings(env).MaxDepth; w.Depth > most {
		return w, fmt.Errorf("too deep a delegation: runs nest at most %d deep, and this would be level %d; do this yourself", most, w.Depth)
	}
	return w, nil
}

// admit returns why the chat cannot take the work now, and whether it already has.
func admit(tx *store.Tx, env *tools.Env, w workflow.Workflow) (started bool, err error) {
	_, started = workflow.Workflows.Get(tx, w.ID)
	if started {
		return true, nil
	}
	return false, workflow.Room(tx, settings(env))
}

func checkRoom(ctx context.Context, env *tools.Env, w workflow.Workflow) error {
	return env.Records.View(ctx, func(tx *store.Tx) error {
		_, err := admit(tx, env, w)
		return err
	})
}

// start saves the work in a transaction of its own, which unlike a result's can still refuse.
func start(ctx context.Context, env *tools.Env, w workflow.Workflow) error {
	if env.At.Platform == "" {
		return errors.New("background work needs a chat with a running bot")
	}
	return env.Records.Update(ctx, func(tx *store.Tx) error {
		if started, err := admit(tx, env, w); started || err != nil {
			return err
		}
		if job := env.Run.Job(); job != nil {
			above, _ := workflow.Workflows.Get(tx, job.Workflow)
			w.Above = addIDs(above.Above, w.Above)
		}
		workflow.Start(tx, w)
		return nil
	})
}
