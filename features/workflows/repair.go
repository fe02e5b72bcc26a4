package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

// action is that of a workflow's buttons, and of the form that takes a hint.
const action = "workflow"

// What a button does.
const (
	retry = "retry"
	hint  = "hint"
	skip  = "skip"
	abort = "abort"
)

// buttonArg names a node by its failed run, so that a button cannot act on a later failure.
func buttonArg(verb, workflow, run string) string { return verb + " " + workflow + " " + run }

func (u update) repairText(node *Node, status locales.Text) string {
	heading := locales.New("workflow.node_failed").With("Title", u.w.Title).With("Node", node.ID)
	return strings.TrimSpace(strings.Join([]string{heading.Markdown(u.lang), chat.Escape(node.Problem), status.Markdown(u.lang)}, "\n\n"))
}

// offerRepair shows a failed node's card, with buttons that work once.
func (u update) offerRepair(node *Node, status locales.Text) {
	option := func(label string, style chat.Style, verb string) store.Option {
		return u.option(locales.New(label), style, action, buttonArg(verb, u.w.ID, node.Run))
	}
	menu := u.menu(pauseLife)
	node.Menu, menu.Once = chat.NewToken(), true
	buttons := u.tx.Offer(node.Menu, menu,
		[]store.Option{option("button.retry", chat.Positive, retry), option("workflow.hint", "", hint)},
		[]store.Option{option("workflow.skip", "", skip), option("workflow.abort", chat.Danger, abort)},
	)
	u.tx.SendNamed(u.w.At, "repair-"+node.Run, chat.Outgoing{Text: u.repairText(node, status), Buttons: buttons})
}

// closeRepair takes the buttons off a node's card, if it has one open.
func (u update) closeRepair(node *Node, status locales.Text) {
	if node.Menu == "" {
		return
	}
	u.tx.UseUpMenu(node.Menu)
	u.tx.SendNamed(u.w.At, "repair-"+node.Run, chat.Outgoing{Text: u.repairText(node, status)})
	node.Menu = ""
}

// wantsHint reports whether a button's argument asks for the person's next message.
func wantsHint(arg string) bool { return strings.HasPrefix(arg, hint+" ") }

// applyPress acts on a button, whose presser has been checked, or on the hint that was typed after one.
// It reports false if the workflow has moved on since.
func applyPress(tx *store.Tx, arg, typed string, by chat.User) bool {
	verb, rest, _ := strings.Cut(arg, " ")
	id, run, _ := strings.Cut(rest, " ")
	if verb == abort {
		return cancelUnder(tx, id) > 0
	}
	w, _ := Workflows.Get(tx, id)
	i := slices.IndexFunc(w.Nodes, func(n Node) bool { return n.Run == run && n.State == NodeFailed })
	if i < 0 || statusOf(&w) != Paused {
		return false
	}
	u, node := newUpdate(tx, &w), &w.Nodes[i]
	switch {
	case verb == hint && typed == "":
		// The press used the buttons up, and the person may yet change their mind.
		u.offerRepair(node, locales.New("workflow.type_hint"))
	case verb == skip:
		u.closeRepair(node, locales.New("workflow.skipped").With("Name", by.Name))
		node.State = NodeSkipped
	default:
		u.closeRepair(node, locales.New("workflow.retried").With("Name", by.Name))
		node.State, node.Hint = NodePending, cmp.Or(typed, node.Hint)
		// As under a run that met its cap, only an owner's press allows more spending.
		if by.Role == chat.Owner {
			w.Account = chat.NewToken()
		}
	}
	saveAndWake(tx, w)
	return true
}

// nodeRepair is a model's change to a node that has failed or not yet begun.
type nodeRepair struct {
	// Node is the node as it should be. Without Fresh it goes on from its last attempt.
	Node  Node
	Fresh bool
	// Retry has a failed node run again.
	Retry bool
}

// check returns why a repair cannot be made.
func (r nodeRepair) check(w *Workflow) error {
	switch state := r.Node.State; {
	case w.Cancelled || !w.Ended.IsZero():
		return fmt.Errorf("the workflow is %s and cannot be changed; submit a new one", statusOf(w))
	case state != NodeFailed && state != NodePending:
		return fmt.Errorf("node %q is %s; only one that has failed or not yet begun can be changed", r.Node.ID, state)
	case state == NodePending && r.Retry && !r.Fresh:
		return errors.New("only a failed node can be tried again, and this one has not begun")
	}
	nodes := slices.Clone(w.Nodes)
	*nodeByID(nodes, r.Node.ID) = r.Node
	return checkGraph(nodes)
}

// apply makes a repair that has been checked in this transaction.
func (r nodeRepair) apply(tx *store.Tx, w Workflow) {
	u, node := newUpdate(tx, &w), nodeByID(w.Nodes, r.Node.ID)
	*node = r.Node
	if r.Retry {
		u.closeRepair(node, locales.New("workflow.repaired"))
		node.State = NodePending
	}
	if r.Fresh {
		node.Conversation, node.Problem, node.Hint = "", "", ""
	}
	saveAndWake(tx, w)
}

// press handles a workflow's buttons, and the hint that is typed after one.
func press(_ context.Context, t *inbox.Turn) error {
	typed := ""
	if t.Typed {
		typed = strings.TrimSpace(t.Text)
	} else if wantsHint(t.Choice.Arg) {
		t.Expect(*t.Choice, false)
	}
	t.Then(func(tx *store.Tx) {
		switch {
		case applyPress(tx, t.Choice.Arg, typed, t.From):
		case t.Typed:
			// The node was repaired meanwhile, so this is an ordinary message.
			tx.Post(t.Conversation, inbox.Plain(t.Incoming))
		default:
			tx.Send(t.At, chat.Outgoing{Text: locales.New("press.stale").Markdown(t.Language())})
		}
	})
	return nil
}
