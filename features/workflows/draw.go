package workflows

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

// buttonLife is that of the Stop and Undo buttons, as on a step card.
const buttonLife = 7 * store.MenuLife

var icons = map[NodeState]string{
	NodePending: "⬜", NodeRunning: "⏳", NodeDone: "✅",
	NodeFailed: "⚠️", NodeSkipped: "⏭", NodeCancelled: "✖️",
}

func (u update) menu(life time.Duration) store.Menu {
	return store.Menu{Conversation: u.w.At.Conversation(), At: u.w.At, User: u.w.Starter.ID, Expires: time.Now().Add(life)}
}

func (u update) option(label locales.Text, style chat.Style, action, arg string) store.Option {
	return store.Option{Label: label.Plain(u.lang), Style: style, Choice: store.Choice{Action: action, Arg: arg}}
}

// drawChecklist keeps one message up to date with every node's state.
func (u update) drawChecklist() {
	w := u.w
	var lines []string
	if !w.Delegated {
		heading := locales.New("workflow.heading").With("Title", w.Title).
			With("Done", strconv.Itoa(len(w.nodesIn(NodeDone, NodeSkipped)))).With("Total", strconv.Itoa(len(w.Nodes)))
		lines = append(lines, heading.Markdown(u.lang))
	}
	for _, node := range w.Nodes {
		lines = append(lines, u.checklistLine(node))
	}
	msg := chat.Outgoing{Text: strings.Join(lines, "\\\n")}
	if statusOf(w) == Paused {
		msg.Text += "\n\n" + locales.New("workflow.paused").Markdown(u.lang)
	}
	if w.Cancelled || !w.Ended.IsZero() {
		store.Menus.Delete(u.tx, w.ID)
	} else {
		stop := u.option(locales.New("button.stop"), chat.Danger, action, buttonArg(abort, w.ID, ""))
		msg.Buttons = u.tx.Offer(w.ID, u.menu(buttonLife), []store.Option{stop})
	}
	u.tx.Show(w.At, "workflow-"+w.ID, msg)
}

func (u update) checklistLine(node *Node) string {
	icon, name, doing := icons[node.State], chat.Escape(node.ID), ""
	if u.w.Delegated {
		name = locales.New("background.heading").With("Title", u.w.Title).Markdown(u.lang)
	}
	switch run := activeRun(u.tx, node); {
	case run != nil && run.HasCardOpen():
		icon, doing = "✋", " · "+locales.New("workflow.asking").Markdown(u.lang)
	case run != nil && len(run.Card) > 0:
		doing = " · " + chat.Code(run.Card[len(run.Card)-1].Tool)
	}
	return icon + " " + name + doing
}

// announceEnd tells the chat and the starting conversation how the workflow ended.
// If a model awaited it, the results are left for that model to give.
func (u update) announceEnd(awaited bool) {
	w := u.w
	heading := locales.New("workflow.done")
	switch statusOf(w) {
	case Cancelled:
		heading = locales.New("workflow.cancelled")
	case Failed:
		heading = locales.New("workflow.failed").With("Reason", w.Nodes[0].Problem)
	}
	blocks := []string{heading.With("Title", w.Title).Markdown(u.lang)}
	if !awaited && !w.Cancelled {
		blocks = append(blocks, finalOutputs(w)...)
	}
	msg := chat.Outgoing{Text: strings.Join(blocks, "\n\n")}
	if w.Changed {
		undo := u.option(locales.New("button.undo"), "", store.ActionUndo, w.ID)
		msg.Buttons = u.tx.Offer(chat.NewToken(), u.menu(buttonLife), []store.Option{undo})
	}
	u.tx.Send(w.At, msg)
	u.tellStartingModel(awaited)
}

// finalOutputs returns, in Markdown, the outputs that no other node took.
func finalOutputs(w *Workflow) (blocks []string) {
	for _, node := range w.nodesIn(NodeDone) {
		if node.Output == "" || hasDependants(w, node) {
			continue
		}
		text := node.Output
		if pretty := new(bytes.Buffer); node.Schema != nil && json.Indent(pretty, []byte(text), "", " ") == nil {
			text = chat.Fence("json", pretty.String())
		}
		blocks = append(blocks, "**"+chat.Escape(node.ID)+"**", text)
	}
	if len(blocks) == 2 {
		return blocks[1:]
	}
	return blocks
}
