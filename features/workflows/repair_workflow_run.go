package workflows

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"remora/approvals"
	"remora/locales"
	"remora/store"
	"remora/tools"
)

type repairInput struct {
	WorkflowID   string          `json:"workflow_id" min:"1"`
	Action       string          `json:"action" enum:"retry_node,replace_node,add_dependency,abort"`
	Node         string          `json:"node,omitempty" jsonschema:"its id; by default the one that failed"`
	Profile      string          `json:"profile,omitempty" jsonschema:"for replace_node"`
	Prompt       string          `json:"prompt,omitempty" jsonschema:"for replace_node" max:"20000"`
	DependsOn    []string        `json:"depends_on,omitempty" jsonschema:"the ids to add or, for replace_node, all of them"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty" jsonschema:"for replace_node; {} removes it"`
}

func (s *service) repairWorkflowRun() *tools.Tool {
	return tools.New(tools.Spec[repairInput]{
		Name: "repair_workflow_run", Capability: capability, Risk: approvals.Medium, Repeatable: true, Unlocked: true, TextUse: tools.TextMayHaveMask,
		Description: "Mend a workflow's node that has failed or not yet begun. retry_node lets it go on from where it failed. replace_node starts it afresh with the fields given changed. add_dependency makes it wait for more nodes, and a failed node then still needs retry_node. abort ends the workflow.",
		Assess: func(ctx context.Context, env *tools.Env, in repairInput, a *tools.Assessment) error {
			if in.Action == "abort" {
				return assessCancel(ctx, env, in.WorkflowID, a)
			}
			return env.Records.View(ctx, func(tx *store.Tx) error {
				w, node, err := s.planRepair(tx, env, in)
				if node != nil {
					a.Title, a.Preview = locales.New("workflow.repair_title").With("Title", w.Title), in.Action+"\n"+previewNode(node)
					s.children.AskBeforeLeaving(env, a, node.Terms)
				}
				return err
			})
		},
		Run: s.repair,
	})
}

func (s *service) repair(ctx context.Context, env *tools.Env, in repairInput) (result tools.Result, err error) {
	if in.Action == "abort" {
		return cancelTarget(ctx, env, in.WorkflowID)
	}
	err = env.Records.Update(ctx, func(tx *store.Tx) error {
		w, node, err := s.planRepair(tx, env, in)
		if node != nil {
			if in.Action != "add_dependency" {
				newUpdate(tx, &w).closeRepair(node, locales.New("workflow.repaired"))
				node.State = NodePending
			}
			if in.Action == "replace_node" {
				node.Conversation, node.Problem, node.Hint = "", "", ""
			}
			w.Repairs = append(w.Repairs, env.Call)
			w.Account = env.Run.Account()
			saveAndWake(tx, w)
		}
		result = tools.Textf("Done. The workflow is %s.", statusOf(&w))
		return err
	})
	return result, err
}

// planRepair returns the workflow, unsaved, and the node of it that the call has changed.
// The node is nil if this call made its repair before a restart.
func (s *service) planRepair(tx *store.Tx, env *tools.Env, in repairInput) (Workflow, *Node, error) {
	t, err := findToChange(tx, env, in.WorkflowID)
	if err != nil || slices.Contains(t.Repairs, env.Call) {
		return t.Workflow, nil, err
	}
	node, err := in.choose(t)
	if err != nil {
		return t.Workflow, nil, err
	}
	switch {
	case in.Action == "replace_node":
		err = s.replaceNode(env, in, node)
	case in.Profile != "" || in.Prompt != "" || in.OutputSchema != nil:
		err = errors.New("only replace_node takes a profile, a prompt or an output_schema")
	case in.Action == "add_dependency" && len(in.DependsOn) == 0:
		err = errors.New("add_dependency needs depends_on")
	default:
		node.DependsOn = addIDs(node.DependsOn, in.DependsOn)
	}
	if err = cmp.Or(err, in.check(&t.Workflow, node)); err != nil {
		return t.Workflow, nil, err
	}
	return t.Workflow, node, nil
}

func (in repairInput) choose(t target) (*Node, error) {
	failed := t.nodesIn(NodeFailed)
	switch {
	case t.Delegated:
		return nil, errors.New("that is a delegated run, not a workflow; delegate it again")
	case in.Node != "":
		return findNode(t.Nodes, in.Node)
	case t.node != nil:
		return t.node, nil
	case len(failed) != 1:
		return nil, fmt.Errorf("say which node, since %d have failed; the workflow is %s", len(failed), statusOf(&t.Workflow))
	}
	return failed[0], nil
}

// check returns why a workflow cannot take the change to its node.
func (in repairInput) check(w *Workflow, node *Node) error {
	switch {
	case w.Cancelled || !w.Ended.IsZero():
		return fmt.Errorf("the workflow is %s and cannot be changed; submit a new one", statusOf(w))
	case node.State != NodeFailed && node.State != NodePending:
		return fmt.Errorf("node %q is %s; only one that has failed or not yet begun can be changed", node.ID, node.State)
	case node.State == NodePending && in.Action == "retry_node":
		return errors.New("only a failed node can be tried again, and this one has not begun")
	}
	return checkGraph(w.Nodes)
}

// replaceNode gives the node this run's terms, since this run has now had a hand in it.
func (s *service) replaceNode(env *tools.Env, in repairInput, node *Node) error {
	given := nodeInput{
		ID: node.ID, Profile: cmp.Or(in.Profile, node.Terms.Profile), Prompt: cmp.Or(in.Prompt, node.Prompt),
		DependsOn: node.DependsOn, OutputSchema: node.Schema,
	}
	if in.DependsOn != nil {
		given.DependsOn = in.DependsOn
	}
	if in.OutputSchema != nil {
		given.OutputSchema = in.OutputSchema
	}
	fresh, err := s.newNode(env, given)
	node.Prompt, node.DependsOn, node.Schema, node.Terms = fresh.Prompt, fresh.DependsOn, fresh.Schema, fresh.Terms
	node.Outside = node.Outside || fresh.Outside
	return err
}
