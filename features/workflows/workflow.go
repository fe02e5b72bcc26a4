package workflows

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/store"
)

// Status is how a workflow stands.
type Status string

// The statuses. Only a delegated run can end as failed.
const (
	Running   Status = "running"
	Paused    Status = "paused"
	Stopping  Status = "stopping"
	Done      Status = "done"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// statusOf works a workflow's status out from its nodes.
func statusOf(w *Workflow) Status {
	switch ended, failed := !w.Ended.IsZero(), len(w.nodesIn(NodeFailed)) > 0; {
	case w.Cancelled && ended:
		return Cancelled
	case w.Cancelled:
		return Stopping
	case failed && w.Delegated:
		return Failed
	case failed:
		return Paused
	case ended:
		return Done
	}
	return Running
}

func (w *Workflow) nodesIn(states ...NodeState) []*Node {
	return slices.DeleteFunc(slices.Clone(w.Nodes), func(n *Node) bool { return !slices.Contains(states, n.State) })
}

// nodeByID returns nil if there is no such node.
func nodeByID(nodes []*Node, id string) *Node {
	if i := slices.IndexFunc(nodes, func(n *Node) bool { return n.ID == id }); i >= 0 {
		return nodes[i]
	}
	return nil
}

// saveAndWake writes a changed workflow and has it moved on.
func saveAndWake(tx *store.Tx, w Workflow) {
	save(tx, w)
	tx.Wake(kindWorkflow, w.ID, time.Now())
}

// saveRunSummary tells undo whose the workflow's changes are, and in which thread.
func saveRunSummary(tx *store.Tx, w *Workflow) {
	store.Runs.Put(tx, w.ID, store.RunSummary{
		Conversation: w.At.Conversation(), Starter: w.Starter, Started: w.Started, Ended: time.Now(), Usage: w.Usage, Changed: w.Changed,
	})
}

// cancelUnder stops a run's or a workflow's background work: the workflow of that id, if
// there is one, and all that it led to. It returns how many it stopped.
func cancelUnder(tx *store.Tx, id string) (stopped int) {
	for _, w := range Underway(tx) {
		if !w.Cancelled && (w.ID == id || slices.Contains(w.Above, id)) {
			w.Cancelled = true
			for _, node := range w.nodesIn(NodeRunning) {
				stopNode(tx, node)
			}
			saveAndWake(tx, w)
			stopped++
		}
	}
	return stopped
}

// stopNode ends a running node's run. The workflow must be saved or woken afterwards.
func stopNode(tx *store.Tx, node *Node) {
	if seq := tx.QueuedRequest(node.Conversation, node.Run); seq != 0 {
		store.Events.Delete(tx, node.Conversation, seq)
	} else {
		tx.Post(node.Conversation, store.Event{Kind: store.EventStop, Run: node.Run, From: chat.User{Role: chat.Owner}})
	}
}

// activeRun returns a node's run while it is under way.
func activeRun(tx *store.Tx, node *Node) *store.Run {
	if node.State != NodeRunning {
		return nil
	}
	conv, _ := store.Conversations.Get(tx, node.Conversation)
	return conv.Run
}

// checkGraph names the first thing that keeps nodes from being a workflow.
func checkGraph(nodes []*Node) error {
	var ids []string
	for _, node := range nodes {
		if slices.Contains(ids, node.ID) {
			return fmt.Errorf("two nodes have the id %q", node.ID)
		}
		ids = append(ids, node.ID)
	}
	for _, node := range nodes {
		for _, id := range node.DependsOn {
			if !slices.Contains(ids, id) {
				return fmt.Errorf("node %q depends on %q, which is not a node; the nodes are %s", node.ID, id, strings.Join(ids, ", "))
			}
		}
	}
	if path := cycle(nodes, ids, nil, map[string]bool{}); path != nil {
		return fmt.Errorf("the dependencies form a cycle, each waiting for the next: %s", strings.Join(path, " → "))
	}
	return nil
}

// cycle walks down from ids, having come by path. Acyclic holds the nodes known to lead to no cycle.
func cycle(nodes []*Node, ids, path []string, acyclic map[string]bool) []string {
	for _, id := range ids {
		if i := slices.Index(path, id); i >= 0 {
			return append(path[i:], id)
		}
		if acyclic[id] {
			continue
		}
		if found := cycle(nodes, nodeByID(nodes, id).DependsOn, append(path, id), acyclic); found != nil {
			return found
		}
		acyclic[id] = true
	}
	return nil
}

// hasDependants reports whether another node is given this one's output.
func hasDependants(w *Workflow, node *Node) bool {
	return slices.ContainsFunc(w.Nodes, func(n *Node) bool { return slices.Contains(n.DependsOn, node.ID) })
}
