package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/locales"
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

func (s *service) newNode(env *tools.Env, in nodeInput) (node *Node, err error) {
	node = &Node{ID: oneLine(in.ID), Prompt: strings.TrimSpace(in.Prompt), State: NodePending, Outside: env.Outside}
	if node.ID == "" || node.Prompt == "" {
		return node, errors.New("its id or its prompt is blank")
	}
	node.DependsOn = addIDs(nil, in.DependsOn)
	if node.Schema, err = readSchema(in.OutputSchema); err != nil {
		return node, fmt.Errorf("bad output_schema: %w", err)
	}
	node.Terms, err = s.children.Terms(env, strings.TrimSpace(in.Profile))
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

// previewNode returns all that a node will be given, for an approval card.
func previewNode(node *Node) string {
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
func (s *service) plan(env *tools.Env, prefix, title string, nodes []*Node) (Workflow, error) {
	w := Workflow{
		ID: prefix + env.Call, Title: chat.Clip(oneLine(title), 60), Nodes: nodes, Started: time.Now(),
		Conversation: env.Conversation, At: env.At, Starter: env.Run.Starter,
		Parent: env.Run.ID, Depth: 1, Above: []string{env.Run.ID, env.Run.Root()}, Account: env.Run.Account(),
	}
	if parent := env.Run.Terms.Parent; parent != nil {
		w.Depth += parent.Depth
		w.Above = append(w.Above, parent.Run)
	}
	if most := s.limits.MaxDepth; w.Depth > most {
		return w, fmt.Errorf("too deep a delegation: runs nest at most %d deep, and this would be level %d; do this yourself", most, w.Depth)
	}
	return w, nil
}

// mayStart returns why the chat cannot take the work now, and whether it already has.
func (s *service) mayStart(tx *store.Tx, w Workflow) (started bool, err error) {
	_, started = Workflows.Get(tx, w.ID)
	underway := Underway(tx)
	if started || len(underway) < s.limits.MaxActive {
		return started, nil
	}
	text := fmt.Sprintf("this chat already has %d background runs and workflows, the most allowed; wait for one or cancel one:", len(underway))
	for _, other := range underway {
		text += fmt.Sprintf("\n%s %q: %s", other.ID, other.Title, statusOf(&other))
	}
	return false, errors.New(text)
}

// startTool completes the spec of a tool that starts the work that plan returns. Title heads its card, and idName labels the id in its result.
func startTool[In any](s *service, spec tools.Spec[In], title locales.Text, idName string, plan func(*tools.Env, In) (Workflow, error)) *tools.Tool {
	spec.Capability, spec.TextUse = capability, tools.TextMayHaveMask
	spec.Repeatable, spec.Unlocked = true, true
	spec.Assess = func(ctx context.Context, env *tools.Env, in In, a *tools.Assessment) error {
		w, err := plan(env, in)
		if err != nil {
			return err
		}
		var previews []string
		for _, node := range w.Nodes {
			previews = append(previews, previewNode(node))
			s.children.AskBeforeLeaving(env, a, node.Terms)
		}
		a.Title, a.Preview = title.With("Title", w.Title), strings.Join(previews, "\n\n")
		return env.Records.View(ctx, func(tx *store.Tx) error {
			_, err := s.mayStart(tx, w)
			return err
		})
	}
	spec.Run = func(ctx context.Context, env *tools.Env, in In) (tools.Result, error) {
		w, err := plan(env, in)
		if err != nil {
			return tools.Result{}, err
		}
		return tools.Textf("Started in the background.\n%s: %s", idName, w.ID), s.start(ctx, env, w)
	}
	return tools.New(spec)
}

// start saves the work in a transaction of its own, which unlike a result's can still refuse.
func (s *service) start(ctx context.Context, env *tools.Env, w Workflow) error {
	if env.At.Platform == "" {
		return errors.New("background work needs a chat with a running bot")
	}
	return env.Records.Update(ctx, func(tx *store.Tx) error {
		if started, err := s.mayStart(tx, w); started || err != nil {
			return err
		}
		if job := env.Run.Job(); job != nil {
			above, _ := Workflows.Get(tx, job.ID)
			w.Above = addIDs(above.Above, w.Above)
		}
		saveRunSummary(tx, &w)
		saveAndWake(tx, w)
		return nil
	})
}
