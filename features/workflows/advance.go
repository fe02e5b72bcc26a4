package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/store"
	"remora/tools/outside"
)

// pauseLife is how long a failed node waits for a repair, since a paused workflow holds one of the chat's places.
const pauseLife = 3 * 24 * time.Hour

// update changes one workflow in one transaction, and shows the chat what changed.
type update struct {
	tx   *store.Tx
	w    *Workflow
	lang string
}

func newUpdate(tx *store.Tx, w *Workflow) update {
	return update{tx, w, store.Settings.Get(tx).Language}
}

// advance brings a workflow up to date with its nodes' runs, and returns when it must be looked
// at again unasked. A node's request is queued in the transaction that marks it running, so it runs once.
func advance(tx *store.Tx, id string, limits Limits) (next time.Time) {
	w, ok := Workflows.Get(tx, id)
	if !ok {
		return next
	}
	u := newUpdate(tx, &w)
	if !w.Ended.IsZero() {
		u.answerWaiters()
		save(tx, w)
		return next
	}
	erasing := !store.Erasing.Get(tx).Asked.IsZero()
	deadline := u.giveUpAt()
	if !w.Cancelled && (erasing || !limits.Enabled || !deadline.IsZero() && !deadline.After(time.Now())) {
		cancelUnder(tx, id)
		w.Cancelled = true
	}
	var failed []*Node
	for _, node := range w.nodesIn(NodeRunning) {
		u.collectResult(node)
		if node.State == NodeFailed {
			failed = append(failed, node)
		}
	}
	if statusOf(&w) == Running {
		u.launchReady(limits.MaxParallel)
	}
	if len(w.nodesIn(NodeRunning)) == 0 && (w.Cancelled || statusOf(&w) != Paused) {
		u.end()
	}
	awaited := u.answerWaiters()
	switch {
	case erasing:
	case !w.Ended.IsZero():
		u.announceEnd(awaited)
	case len(failed) > 0:
		for _, node := range failed {
			u.offerRepair(node, locales.Text{})
		}
		u.tellStartingModel(awaited)
	}
	u.drawChecklist()
	save(tx, w)
	return u.giveUpAt()
}

// giveUpAt is when a paused workflow is given up, or zero.
func (u update) giveUpAt() (at time.Time) {
	for _, node := range u.w.nodesIn(NodeFailed) {
		if statusOf(u.w) == Paused && node.Failed.Add(pauseLife).After(at) {
			at = node.Failed.Add(pauseLife)
		}
	}
	return at
}

// collectResult takes the result of a running node, if its run has ended.
func (u update) collectResult(node *Node) {
	conv, _ := store.Conversations.Get(u.tx, node.Conversation)
	node.Outside = node.Outside || conv.Outside
	if conv.Run != nil || u.tx.QueuedRequest(node.Conversation, node.Run) != 0 {
		return
	}
	summary, began := store.Runs.Get(u.tx, node.Run)
	if !began {
		summary.Failed, summary.Report = true, locales.New("run.stopped").Plain(u.lang)
	}
	u.w.Changed = u.w.Changed || summary.Changed
	u.w.Usage.Add(summary.Usage)
	output, fault := u.parseOutput(node, summary.Report)
	switch {
	case !summary.Failed && fault == nil:
		node.State, node.Output, node.Problem = NodeDone, output, ""
	case u.w.Cancelled:
		node.State = NodeCancelled
	case summary.Failed:
		node.State, node.Problem, node.Failed = NodeFailed, summary.Report, time.Now()
	case !node.Corrected:
		node.Corrected = true
		u.startRun(node, fmt.Sprintf("[That answer cannot be used: %v. Do not repeat the work; give the corrected answer and nothing else.]", fault))
	default:
		problem := locales.New("workflow.bad_output").With("Reason", chat.Clip(fault.Error(), 500))
		node.State, node.Problem, node.Failed = NodeFailed, problem.Plain(u.lang), time.Now()
	}
}

func (u update) launchReady(most int) {
	unfinished := func(id string) bool {
		state := nodeByID(u.w.Nodes, id).State
		return state != NodeDone && state != NodeSkipped
	}
	for _, node := range u.w.nodesIn(NodePending) {
		if slices.ContainsFunc(node.DependsOn, unfinished) || len(u.w.nodesIn(NodeRunning)) >= most {
			continue
		}
		for _, id := range node.DependsOn {
			node.Outside = node.Outside || nodeByID(u.w.Nodes, id).Outside
		}
		node.State, node.Corrected = NodeRunning, false
		node.Conversation = cmp.Or(node.Conversation, store.ChildConversation("task", chat.NewToken()))
		u.startRun(node, nodePrompt(u.w, node))
	}
}

func (u update) startRun(node *Node, text string) {
	w, terms := u.w, node.Terms
	job := &store.Job{ID: w.ID, Account: w.Account, Label: w.Title}
	if !w.Delegated {
		job.Label += " › " + node.ID
	}
	terms.Origin = store.FromParent
	terms.Parent = &store.Parent{Conversation: w.Conversation, Run: w.Parent, Root: w.ID, Depth: w.Depth, Job: job}
	node.Run = chat.NewToken()
	// The text is context, since what counts as the user's own words is trusted further.
	request := &store.Request{Parts: []transcript.Part{{Text: text, Context: true}}, RunID: node.Run, Terms: terms}
	u.tx.Post(node.Conversation, store.Event{Kind: store.EventRequest, At: w.At, From: w.Starter, Outside: node.Outside, Request: request})
}

func (u update) end() {
	u.w.Ended = time.Now()
	for _, node := range u.w.Nodes {
		u.closeRepair(node, locales.New("card.stopped"))
		if node.State == NodePending {
			node.State = NodeCancelled
		}
	}
	saveRunSummary(u.tx, u.w)
}

// answerWaiters ends the waits that are over, and reports whether one of them will tell
// the starting conversation how the workflow stands.
func (u update) answerWaiters() (awaited bool) {
	u.w.Waiters = slices.DeleteFunc(u.w.Waiters, func(waiter Waiter) bool {
		conv, _ := store.Conversations.Get(u.tx, waiter.Conversation)
		parked := func(c store.Call) bool { return c.Key == waiter.Call && c.State == store.CallWaiting }
		if conv.Run == nil || conv.Run.Stopping || !slices.ContainsFunc(conv.Run.Calls, parked) {
			return true
		}
		if !waitIsOver(u.tx, u.w, waiter) {
			return false
		}
		u.tx.Post(waiter.Conversation, store.Event{Kind: store.EventAnswer, Wait: waiter.Call, Answer: "over"})
		awaited = awaited || waiter.Conversation == u.w.Conversation && (waiter.Node == "" || u.w.Delegated)
		return true
	})
	return awaited
}

// waitIsOver reports whether a waiter has what it waits for.
func waitIsOver(tx *store.Tx, w *Workflow, waiter Waiter) bool {
	status, node := statusOf(w), nodeByID(w.Nodes, waiter.Node)
	switch {
	case node == nil:
		return status != Running && status != Stopping
	case waiter.After != nil && store.History.Last(tx, node.Conversation) != *waiter.After:
		return true
	case node.State == NodePending:
		return status == Paused
	}
	return node.State != NodeRunning
}

// tellStartingModel tells the starting conversation's model, without making it speak.
func (u update) tellStartingModel(awaited bool) {
	if awaited {
		return
	}
	parts := []transcript.Part{{Text: outside.NoteMark + "\n" + describeWorkflow(u.tx, u.w), Context: true}}
	u.tx.Post(u.w.Conversation, store.Event{
		Kind: store.EventNote, At: u.w.At, From: u.w.Starter, Outside: carriesOutside(u.tx, u.w.Nodes...), Request: &store.Request{Parts: parts},
	})
}
