package workflows

import (
	"encoding/json"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/store"
)

// kindWorkflow is the work of moving a workflow on. Its key is the workflow's id.
const kindWorkflow store.Kind = "workflow"

// Workflow is background work: a graph of runs that outlives the run which started it.
// Its id is the root of its nodes' runs, so their file changes are undone as one.
type Workflow struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Delegated marks a single run, whose failure ends the workflow rather than pausing it.
	Delegated    bool                `json:"delegated,omitempty"`
	Conversation chat.ConversationID `json:"conversation"`
	At           chat.Address        `json:"at"`
	Starter      chat.User           `json:"starter"`
	// Parent is the run that started it, and Depth that of its nodes.
	Parent string `json:"parent"`
	Depth  int    `json:"depth"`
	// Above lists the runs and workflows that led to it. Stopping any of them stops it.
	Above []string `json:"above"`
	// Account is the run whose cap it spends from.
	Account   string           `json:"account"`
	Started   time.Time        `json:"started"`
	Ended     time.Time        `json:"ended,omitzero"`
	Cancelled bool             `json:"cancelled,omitempty"`
	Changed   bool             `json:"changed,omitempty"` // there is something to undo
	Usage     transcript.Usage `json:"usage,omitzero"`
	Nodes     []*Node          `json:"nodes"`
	Waiters   []Waiter         `json:"waiters,omitempty"`
	// Repairs are the calls that have changed it, so that none does so twice.
	Repairs []string `json:"repairs,omitempty"`
}

// NodeState is how far a node has come.
type NodeState string

// The states of a node.
const (
	NodePending   NodeState = "pending"
	NodeRunning   NodeState = "running"
	NodeDone      NodeState = "done"
	NodeFailed    NodeState = "failed"
	NodeSkipped   NodeState = "skipped"
	NodeCancelled NodeState = "cancelled"
)

// Node is one task of a Workflow.
type Node struct {
	ID        string          `json:"id"`
	Prompt    string          `json:"prompt"`
	DependsOn []string        `json:"depends_on,omitempty"`
	Schema    json.RawMessage `json:"schema,omitempty"`
	Terms     store.Terms     `json:"terms"`
	State     NodeState       `json:"state"`
	// Conversation holds all its attempts, and Run is the latest.
	Conversation chat.ConversationID `json:"conversation,omitempty"`
	Run          string              `json:"run,omitempty"`
	// Corrected means that this attempt has been told once what was wrong with its output.
	Corrected bool `json:"corrected,omitempty"`
	// Output is JSON if there is a Schema.
	Output string `json:"output,omitempty"`
	// Problem is why the last attempt failed, and Hint what a person then advised.
	Problem string    `json:"problem,omitempty"`
	Hint    string    `json:"hint,omitempty"`
	Failed  time.Time `json:"failed,omitzero"`
	// Menu holds the repair buttons, while they are open.
	Menu string `json:"menu,omitempty"`
	// Outside means that its prompt or its output may carry content from outside.
	Outside bool `json:"outside,omitempty"`
}

// Waiter is a call that is parked until a workflow, or one of its nodes, pauses or ends.
type Waiter struct {
	Conversation chat.ConversationID `json:"conversation"`
	Call         string              `json:"call"`
	Node         string              `json:"node,omitempty"`
	// After, if set, also ends the wait once the node's history has grown past it.
	After *uint64 `json:"after,omitempty"`
}

var (
	// Workflows holds workflows by id.
	Workflows = store.NewTable[string]("workflows", store.Rules[Workflow]{
		Forget:  store.Erased,
		Expired: func(r Workflow, lives store.Lives) bool { return !r.Ended.IsZero() && time.Since(r.Ended) > lives.Runs },
	})
	// underwayIDs lists those that have not ended, so that a turn need not read the others.
	underwayIDs = store.NewSingle("workflows_underway", store.Rules[[]string]{Forget: store.Erased})
)

func save(tx *store.Tx, w Workflow) {
	Workflows.Put(tx, w.ID, w)
	ids := underwayIDs.Get(tx)
	switch i := slices.Index(ids, w.ID); {
	case i < 0 && w.Ended.IsZero():
		underwayIDs.Put(tx, append(ids, w.ID))
	case i >= 0 && !w.Ended.IsZero():
		underwayIDs.Put(tx, slices.Delete(ids, i, i+1))
	}
}

// Underway returns the workflows that have not ended, oldest first.
func Underway(tx *store.Tx) (list []Workflow) {
	for _, id := range underwayIDs.Get(tx) {
		if w, ok := Workflows.Get(tx, id); ok {
			list = append(list, w)
		}
	}
	return list
}

func init() {
	store.OnMend(func(tx *store.Tx) {
		for _, row := range Workflows.All(tx) {
			save(tx, row.Value)
			if row.Value.Ended.IsZero() {
				tx.Wake(kindWorkflow, row.Key, time.Now())
			}
		}
	})
}
