// Package workflow holds the rules of background work, for the tools that start it and the runtime
// that moves it on. Every change is a function of one transaction, and nothing is kept in memory.
package workflow

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/store"
)

// Settings are the operator's [orchestration].
type Settings struct {
	Enabled bool `toml:"enabled"`
	// MaxDepth counts the runs below a person's own, sub-agents included.
	MaxDepth int `toml:"max_depth"`
	// MaxActive bounds a chat's delegated runs and workflows together.
	MaxActive int `toml:"max_active"`
	// MaxParallel bounds the running nodes of one workflow.
	MaxParallel int `toml:"max_parallel"`
	MaxNodes    int `toml:"max_nodes"`
}

// Defaults hold where the operator says nothing.
var Defaults = Settings{Enabled: true, MaxDepth: 3, MaxActive: 5, MaxParallel: 4, MaxNodes: 20}

// A longer checklist would not fit one message.
const mostNodes = 40

// Check names a setting that is out of range.
func (s Settings) Check() error {
	for i, value := range []int{s.MaxDepth, s.MaxActive, s.MaxParallel, s.MaxNodes} {
		if value < 1 {
			return fmt.Errorf("orchestration: %s must be at least 1; to switch it all off, set enabled = false",
				[]string{"max_depth", "max_active", "max_parallel", "max_nodes"}[i])
		}
	}
	if s.MaxNodes > mostNodes {
		return fmt.Errorf("orchestration: max_nodes can be at most %d", mostNodes)
	}
	return nil
}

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

// StatusOf works a workflow's status out from its nodes.
func StatusOf(w *Workflow) Status {
	switch ended, failed := !w.Ended.IsZero(), count(w, NodeFailed) > 0; {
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

func count(w *Workflow, states ...NodeState) (n int) {
	for _, node := range w.Nodes {
		if slices.Contains(states, node.State) {
			n++
		}
	}
	return n
}

// Find returns the node with an id, or nil.
func Find(nodes []Node, id string) *Node {
	if i := slices.IndexFunc(nodes, func(n Node) bool { return n.ID == id }); i >= 0 {
		return &nodes[i]
	}
	return nil
}

// Save writes a changed workflow and has it moved on.
func Save(tx *store.Tx, w Workflow) {
	SaveWorkflow(tx, w)
	tx.Wake(KindWorkflow, w.ID, time.Now())
}

// Room returns an error if the chat may start no more background work.
func Room(tx *store.Tx, s Settings) error {
	underway := Underway(tx)
	if len(underway) < s.MaxActive {
		return nil
	}
	text := fmt.Sprintf("this chat already has %d background runs and workflows, the most allowed; wait for one or cancel one:", len(underway))
	for _, w := range underway {
		text += fmt.Sprintf("\n%s %q: %s", w.ID, w.Title, StatusOf(&w))
	}
	return errors.New(text)
}

// Start saves a new workflow.
func Start(tx *store.Tx, w Workflow) {
	summarise(tx, &w)
	Save(tx, w)
}

// summarise tells undo whose the workflow's changes are, and in which thread.
func summarise(tx *store.Tx, w *Workflow) {
	store.Runs.Put(tx, w.ID, store.RunSummary{
		Conversation: w.At.Conversation(), Starter: w.Starter, Started: w.Started, Ended: time.Now(), Usage: w.Usage, Changed: w.Changed,
	})
}

// Cancel stops a run's or a workflow's background work: the workflow of that id, if
// there is one, and all that it led to. It returns how many it stopped.
func Cancel(tx *store.Tx, id string) (stopped int) {
	for _, w := range Underway(tx) {
		if !w.Cancelled && (w.ID == id || slices.Contains(w.Above, id)) {
			halt(tx, &w)
			Save(tx, w)
			stopped++
		}
	}
	return stopped
}

func halt(tx *store.Tx, w *Workflow) {
	w.Cancelled = true
	for i := range w.Nodes {
		StopNode(tx, &w.Nodes[i])
	}
}

// StopNode ends a node's run, if it has one. The workflow must be saved or woken afterwards.
func StopNode(tx *store.Tx, node *Node) {
	if seq := queued(tx, node); seq != 0 {
		store.Events.Delete(tx, node.Conversation, seq)
	} else if node.State == NodeRunning {
		tx.Post(node.Conversation, store.Event{Kind: store.EventStop, Run: node.Run, From: chat.User{Role: chat.Owner}})
	}
}

// queued returns the number of the node's request if its run has not begun, or 0.
func queued(tx *store.Tx, node *Node) uint64 {
	if node.State != NodeRunning {
		return 0
	}
	for _, entry := range store.Events.After(tx, node.Conversation, 0, 0) {
		if request := entry.Value.Request; request != nil && request.RunID == node.Run {
			return entry.Seq
		}
	}
	return 0
}

// Active returns a node's run while it is under way.
func Active(tx *store.Tx, node *Node) *store.Run {
	if node.State != NodeRunning {
		return nil
	}
	conv, _ := store.Conversations.Get(tx, node.Conversation)
	return conv.Run
}
