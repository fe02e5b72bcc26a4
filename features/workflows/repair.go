package workflows

import (
	"cmp"
	"context"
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
	menu.Once = true
	node.Menu = chat.NewToken()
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

// applyPress acts on a button, whose presser has been checked, or on the hint that was typed after one.
// It reports false if the workflow has moved on since.
func applyPress(tx *store.Tx, arg, typed string, by chat.User) bool {
	verb, rest, _ := strings.Cut(arg, " ")
	id, run, _ := strings.Cut(rest, " ")
	if verb == abort {
		return cancelUnder(tx, id) > 0
	}
	w, _ := Workflows.Get(tx, id)
	i := slices.IndexFunc(w.Nodes, func(n *Node) bool { return n.Run == run && n.State == NodeFailed })
	if i < 0 || statusOf(&w) != Paused {
		return false
	}
	u, node := newUpdate(tx, &w), w.Nodes[i]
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

// press handles a workflow's buttons, and the hint that is typed after one.
func press(_ context.Context, t *inbox.Turn) error {
	typed := ""
	if t.Typed {
		typed = strings.TrimSpace(t.Text)
	} else if strings.HasPrefix(t.Choice.Arg, hint+" ") {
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
