package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

// Action is that of a workflow's buttons, and of the form that takes a hint.
const Action = "workflow"

// What a button does.
const (
	retry = "retry"
	hint  = "hint"
	skip  = "skip"
	abort = "abort"
)

// press names a node by its failed run, so that a button cannot act on a later failure.
func press(verb, workflow, run string) string { return verb + " " + workflow + " " + run }

func (s step) repairText(node *Node, status locales.Text) string {
	heading := locales.New("workflow.node_failed").With("Title", s.w.Title).With("Node", node.ID)
	return strings.TrimSpace(strings.Join([]string{heading.Markdown(s.lang), chat.Escape(node.Problem), status.Markdown(s.lang)}, "\n\n"))
}

// offerRepair shows a failed node's card, with buttons that work once.
func (s step) offerRepair(node *Node, status locales.Text) {
	option := func(label string, style chat.Style, verb string) store.Option {
		return s.option(locales.New(label), style, Action, press(verb, s.w.ID, node.Run))
	}
	menu := s.menu(pauseLife)
	node.Menu, menu.Once = chat.NewToken(), true
	buttons := s.tx.Offer(node.Menu, menu,
		[]store.Option{option("button.retry", chat.Positive, retry), option("workflow.hint", "", hint)},
		[]store.Option{option("workflow.skip", "", skip), option("workflow.abort", chat.Danger, abort)},
	)
	s.tx.SendNamed(s.w.At, "repair-"+node.Run, chat.Outgoing{Text: s.repairText(node, status), Buttons: buttons})
}

// closeRepair takes the buttons off a node's card, if it has one open.
func (s step) closeRepair(node *Node, status locales.Text) {
	if node.Menu == "" {
		return
	}
	if menu, ok := store.Menus.Get(s.tx, node.Menu); ok {
		menu.Used = true
		store.Menus.Put(s.tx, node.Menu, menu)
	}
	s.tx.SendNamed(s.w.At, "repair-"+node.Run, chat.Outgoing{Text: s.repairText(node, status)})
	node.Menu = ""
}

// WantsHint reports whether a button's argument asks for the person's next message.
func WantsHint(arg string) bool { return strings.HasPrefix(arg, hint+" ") }

// Press acts on a button, whose presser has been checked, or on the hint that was typed after one.
// It reports false if the workflow has moved on since.
func Press(tx *store.Tx, arg, typed string, by chat.User) bool {
	verb, rest, _ := strings.Cut(arg, " ")
	id, run, _ := strings.Cut(rest, " ")
	if verb == abort {
		return Cancel(tx, id) > 0
	}
	w, _ := Workflows.Get(tx, id)
	i := slices.IndexFunc(w.Nodes, func(n Node) bool { return n.Run == run && n.State == NodeFailed })
	if i < 0 || StatusOf(&w) != Paused {
		return false
	}
	s, node := step{tx, &w, store.Settings.Get(tx).Language}, &w.Nodes[i]
	switch {
	case verb == hint && typed == "":
		// The press used the buttons up, and the person may yet change their mind.
		s.offerRepair(node, locales.New("workflow.type_hint"))
	case verb == skip:
		s.closeRepair(node, locales.New("workflow.skipped").With("Name", by.Name))
		node.State = NodeSkipped
	default:
		s.closeRepair(node, locales.New("workflow.retried").With("Name", by.Name))
		node.State, node.Hint = NodePending, cmp.Or(typed, node.Hint)
		// As under a run that met its cap, only an owner's press allows more spending.
		if by.Role == chat.Owner {
			w.Account = chat.NewToken()
		}
	}
	Save(tx, w)
	return true
}

// Repair is a model's change to a node that has failed or not yet begun.
type Repair struct {
	// Node is the node as it should be. Without Fresh it goes on from its last attempt.
	Node  Node
	Fresh bool
	// Retry has a failed node run again.
	Retry bool
}

// Check returns why a repair cannot be made.
func (r Repair) Check(w *Workflow) error {
	switch state := r.Node.State; {
	case w.Cancelled || !w.Ended.IsZero():
		return fmt.Errorf("the workflow is %s and cannot be changed; submit a new one", StatusOf(w))
	case state != NodeFailed && state != NodePending:
		return fmt.Errorf("node %q is %s; only one that has failed or not yet begun can be changed", r.Node.ID, state)
	case state == NodePending && r.Retry && !r.Fresh:
		return errors.New("only a failed node can be tried again, and this one has not begun")
	}
	nodes := slices.Clone(w.Nodes)
	*Find(nodes, r.Node.ID) = r.Node
	return CheckGraph(nodes)
}

// Apply makes a repair that has been checked in this transaction.
func (r Repair) Apply(tx *store.Tx, w Workflow) {
	s, node := step{tx, &w, store.Settings.Get(tx).Language}, Find(w.Nodes, r.Node.ID)
	*node = r.Node
	if r.Retry {
		s.closeRepair(node, locales.New("workflow.repaired"))
		node.State = NodePending
	}
	if r.Fresh {
		node.Conversation, node.Problem, node.Hint = "", "", ""
	}
	Save(tx, w)
}
