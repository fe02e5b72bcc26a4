package workflows

import (
	"context"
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

// target is what an id names: a workflow, or with node one run.
type target struct {
	Workflow
	node *Node
}

// find resolves the id of a workflow or a delegated run, or "workflow id/node id".
// Background work reaches only what it led to, so it cannot wait for itself or steer a wider run.
func find(tx *store.Tx, env *tools.Env, id string) (t target, err error) {
	name, node, ofNode := strings.Cut(strings.TrimSpace(id), "/")
	reaches := func(w Workflow) bool {
		job := env.Run.Job()
		return job == nil || slices.Contains(w.Above, job.ID)
	}
	var ok bool
	if t.Workflow, ok = Workflows.Get(tx, name); !ok || !reaches(t.Workflow) {
		text := fmt.Sprintf("there is no run or workflow %q here", chat.Clip(name, 60))
		for _, w := range slices.DeleteFunc(Underway(tx), func(w Workflow) bool { return !reaches(w) }) {
			text += fmt.Sprintf("\n%s is %s", w.ID, statusOf(&w))
		}
		return t, errors.New(text)
	}
	switch {
	case t.Delegated:
		t.node = t.Nodes[0]
	case ofNode:
		t.node, err = findNode(t.Nodes, node)
	}
	return t, err
}

func findNode(nodes []*Node, id string) (*Node, error) {
	if node := nodeByID(nodes, oneLine(id)); node != nil {
		return node, nil
	}
	var ids []string
	for _, node := range nodes {
		ids = append(ids, node.ID)
	}
	return nil, fmt.Errorf("the workflow has no node %q; its nodes are %s", id, strings.Join(ids, ", "))
}

// findToChange is find for a call that changes what it finds.
func findToChange(tx *store.Tx, env *tools.Env, id string) (target, error) {
	t, err := find(tx, env, id)
	if by := env.Run.Starter; err == nil && by.Role != chat.Owner && by.ID != t.Starter.ID {
		err = fmt.Errorf("%s started %s, so only they or an owner can change it", t.Starter.Name, t.ID)
	}
	return t, err
}

func (t target) describe(tx *store.Tx) tools.Result {
	if t.node != nil {
		return tools.Result{Text: describeNode(tx, &t.Workflow, t.node), Outside: carriesOutside(tx, t.node)}
	}
	return tools.Result{Text: describeWorkflow(tx, &t.Workflow), Outside: carriesOutside(tx, t.Nodes...)}
}

// statusQuery reads how background work stands, and may first wait for it.
type statusQuery struct {
	id      string
	seconds int
	// after, if set, makes it read the run's events past that cursor.
	after *uint64
}

// statusTool defines a tool that answers a query. Once its wait is over, it answers without another.
func statusTool[In any](name, description string, query func(In) statusQuery) *tools.Tool {
	return tools.New(tools.Spec[In]{
		Name: name, Capability: capability, Repeatable: true, Description: description,
		Run: func(ctx context.Context, env *tools.Env, in In) (tools.Result, error) { return query(in).run(ctx, env) },
		Resume: func(ctx context.Context, env *tools.Env, in In, _ tools.Woken) (tools.Result, error) {
			q := query(in)
			q.seconds = 0
			return q.run(ctx, env)
		},
	})
}

func (q statusQuery) run(ctx context.Context, env *tools.Env) (result tools.Result, err error) {
	err = env.Records.View(ctx, func(tx *store.Tx) error {
		t, err := find(tx, env, q.id)
		if err != nil {
			return err
		}
		waiter := Waiter{Conversation: env.Conversation, Call: env.Call, After: q.after}
		if t.node != nil {
			waiter.Node = t.node.ID
		} else if q.after != nil {
			return fmt.Errorf("events belong to one node; name it, as in %q", t.ID+"/"+t.Nodes[0].ID)
		}
		switch {
		case q.seconds > 0 && !waitIsOver(tx, &t.Workflow, waiter):
			result = waitFor(t, waiter, time.Duration(q.seconds)*time.Second)
		case q.after != nil:
			result = eventPage(tx, t, *q.after)
		default:
			result = t.describe(tx)
		}
		return nil
	})
	return result, err
}

func waitFor(t target, waiter Waiter, most time.Duration) tools.Result {
	return tools.Result{
		Wait: &tools.Wait{Until: time.Now().Add(most), Yields: true, Status: locales.New("workflow.awaited").With("Title", t.Title)},
		Commit: func(tx *store.Tx) {
			if w, ok := Workflows.Get(tx, t.ID); ok {
				w.Waiters = append(w.Waiters, waiter)
				saveAndWake(tx, w)
			}
		},
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
