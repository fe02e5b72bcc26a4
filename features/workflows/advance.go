package workflows

import (
	"cmp"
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

// update is one Advance.
type update struct {
	tx   *store.Tx
	w    *Workflow
	lang string
}

// advance brings a workflow up to date with its nodes' runs, and returns when it must be looked
// at again unasked. A node's request is queued in the transaction that marks it running, so it runs once.
func advance(tx *store.Tx, id string, settings Limits) (next time.Time) {
	w, ok := Workflows.Get(tx, id)
	if !ok {
		return next
	}
	s := update{tx, &w, store.Settings.Get(tx).Language}
	if !w.Ended.IsZero() {
		s.answerWaiters()
		save(tx, w)
		return next
	}
	erasing, deadline := !store.Erasing.Get(tx).Asked.IsZero(), s.deadline()
	if !w.Cancelled && (erasing || !settings.Enabled || !deadline.IsZero() && !deadline.After(time.Now())) {
		Cancel(tx, id)
		w.Cancelled = true
	}
	var failed []*Node
	for i := range w.Nodes {
		if node := &w.Nodes[i]; node.State == NodeRunning {
			s.collect(node)
			if node.State == NodeFailed {
				failed = append(failed, node)
			}
		}
	}
	if statusOf(&w) == Running {
		s.launchReady(settings.MaxParallel)
	}
	if count(&w, NodeRunning) == 0 && (w.Cancelled || statusOf(&w) != Paused) {
		s.end()
	}
	awaited := s.answerWaiters()
	switch {
	case erasing:
	case !w.Ended.IsZero():
		s.announce(awaited)
	case len(failed) > 0:
		for _, node := range failed {
			s.offerRepair(node, locales.Text{})
		}
		s.tellStartingModel(awaited)
	}
	s.drawChecklist()
	save(tx, w)
	return s.deadline()
}

// deadline is when a paused workflow is given up, or zero.
func (s update) deadline() (at time.Time) {
	for _, node := range s.w.Nodes {
		if statusOf(s.w) == Paused && node.State == NodeFailed && node.Failed.Add(pauseLife).After(at) {
			at = node.Failed.Add(pauseLife)
		}
	}
	return at
}

// collect takes the result of a running node, if its run has ended.
func (s update) collect(node *Node) {
	conv, _ := store.Conversations.Get(s.tx, node.Conversation)
	node.Outside = node.Outside || conv.Outside
	if conv.Run != nil || queuedRequest(s.tx, node) != 0 {
		return
	}
	summary, began := store.Runs.Get(s.tx, node.Run)
	if !began {
		summary.Failed, summary.Report = true, locales.New("run.stopped").Plain(s.lang)
	}
	s.w.Changed = s.w.Changed || summary.Changed
	s.w.Usage.Add(summary.Usage)
	output, fault := s.parseOutput(node, summary.Report)
	switch {
	case !summary.Failed && fault == nil:
		node.State, node.Output, node.Problem = NodeDone, output, ""
	case s.w.Cancelled:
		node.State = NodeCancelled
	case summary.Failed:
		node.State, node.Problem, node.Failed = NodeFailed, summary.Report, time.Now()
	case !node.Corrected:
		node.Corrected = true
		s.request(node, correction(fault))
	default:
		problem := locales.New("workflow.bad_output").With("Reason", chat.Clip(fault.Error(), 500))
		node.State, node.Problem, node.Failed = NodeFailed, problem.Plain(s.lang), time.Now()
	}
}

func (s update) launchReady(most int) {
	unfinished := func(id string) bool {
		state := nodeByID(s.w.Nodes, id).State
		return state != NodeDone && state != NodeSkipped
	}
	for i := range s.w.Nodes {
		node := &s.w.Nodes[i]
		if node.State != NodePending || slices.ContainsFunc(node.DependsOn, unfinished) || count(s.w, NodeRunning) >= most {
			continue
		}
		for _, id := range node.DependsOn {
			node.Outside = node.Outside || nodeByID(s.w.Nodes, id).Outside
		}
		node.State, node.Corrected = NodeRunning, false
		node.Conversation = cmp.Or(node.Conversation, store.ChildConversation("task", chat.NewToken()))
		s.request(node, nodePrompt(s.w, node))
	}
}

// request starts a run in the node's conversation.
func (s update) request(node *Node, text string) {
	w, terms := s.w, node.Terms
	job := &store.Job{ID: w.ID, Account: w.Account, Label: w.Title}
	if !w.Delegated {
		job.Label += " › " + node.ID
	}
	terms.Origin = store.FromParent
	terms.Parent = &store.Parent{Conversation: w.Conversation, Run: w.Parent, Root: w.ID, Depth: w.Depth, Job: job}
	node.Run = chat.NewToken()
	// The text is context, since what counts as the user's own words is trusted further.
	request := &store.Request{Parts: []transcript.Part{{Text: text, Context: true}}, RunID: node.Run, Terms: terms}
	s.tx.Post(node.Conversation, store.Event{Kind: store.EventRequest, At: w.At, From: w.Starter, Outside: node.Outside, Request: request})
}

func (s update) end() {
	s.w.Ended = time.Now()
	for i := range s.w.Nodes {
		node := &s.w.Nodes[i]
		s.closeRepair(node, locales.New("card.stopped"))
		if node.State == NodePending {
			node.State = NodeCancelled
		}
	}
	saveRunSummary(s.tx, s.w)
}

// answerWaiters ends the waits that are over, and reports whether one of them will tell
// the starting conversation how the workflow stands.
func (s update) answerWaiters() (awaited bool) {
	s.w.Waiters = slices.DeleteFunc(s.w.Waiters, func(waiter Waiter) bool {
		conv, _ := store.Conversations.Get(s.tx, waiter.Conversation)
		parked := func(c store.Call) bool { return c.Key == waiter.Call && c.State == store.CallWaiting }
		if conv.Run == nil || conv.Run.Stopping || !slices.ContainsFunc(conv.Run.Calls, parked) {
			return true
		}
		if !waitIsOver(s.tx, s.w, waiter) {
			return false
		}
		s.tx.Post(waiter.Conversation, store.Event{Kind: store.EventAnswer, Wait: waiter.Call, Answer: "over"})
		awaited = awaited || waiter.Conversation == s.w.Conversation && (waiter.Node == "" || s.w.Delegated)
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
func (s update) tellStartingModel(awaited bool) {
	if awaited {
		return
	}
	parts := []transcript.Part{{Text: outside.NoteMark + "\n" + describeWorkflow(s.tx, s.w), Context: true}}
	s.tx.Post(s.w.Conversation, store.Event{
		Kind: store.EventNote, At: s.w.At, From: s.w.Starter, Outside: carriesOutside(s.tx, s.w.Nodes...), Request: &store.Request{Parts: parts},
	})
}
