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

func (s update) menu(life time.Duration) store.Menu {
	return store.Menu{Conversation: s.w.At.Conversation(), At: s.w.At, User: s.w.Starter.ID, Expires: time.Now().Add(life)}
}

func (s update) option(label locales.Text, style chat.Style, action, arg string) store.Option {
	return store.Option{Label: label.Plain(s.lang), Style: style, Choice: store.Choice{Action: action, Arg: arg}}
}

// drawChecklist keeps one message up to date with every node's state.
func (s update) drawChecklist() {
	w := s.w
	heading := locales.New("workflow.heading").With("Title", w.Title).
		With("Done", strconv.Itoa(count(w, NodeDone, NodeSkipped))).With("Total", strconv.Itoa(len(w.Nodes)))
	lines := []string{heading.Markdown(s.lang)}
	for i := range w.Nodes {
		lines = append(lines, s.line(&w.Nodes[i]))
	}
	if w.Delegated {
		lines = lines[1:]
	}
	msg := chat.Outgoing{Text: strings.Join(lines, "\\\n")}
	if statusOf(w) == Paused {
		msg.Text += "\n\n" + locales.New("workflow.paused").Markdown(s.lang)
	}
	if w.Cancelled || !w.Ended.IsZero() {
		store.Menus.Delete(s.tx, w.ID)
	} else {
		stop := s.option(locales.New("button.stop"), chat.Danger, action, buttonArg(abort, w.ID, ""))
		msg.Buttons = s.tx.Offer(w.ID, s.menu(buttonLife), []store.Option{stop})
	}
	s.tx.Show(w.At, "workflow-"+w.ID, msg)
}

func (s update) line(node *Node) string {
	icon, name, doing := icons[node.State], chat.Escape(node.ID), ""
	if s.w.Delegated {
		name = locales.New("workflow.background").With("Title", s.w.Title).Markdown(s.lang)
	}
	switch run := activeRun(s.tx, node); {
	case run != nil && run.HasCardOpen():
		icon, doing = "✋", " · "+locales.New("workflow.asking").Markdown(s.lang)
	case run != nil && len(run.Card) > 0:
		doing = " · " + chat.Code(run.Card[len(run.Card)-1].Tool)
	}
	return icon + " " + name + doing
}

// announce tells the chat and the starting conversation how the workflow ended.
// If a model awaited it, the results are left for that model to give.
func (s update) announce(awaited bool) {
	w := s.w
	var heading locales.Text
	switch statusOf(w) {
	case Cancelled:
		heading = locales.New("workflow.cancelled")
	case Failed:
		heading = locales.New("workflow.failed").With("Reason", w.Nodes[0].Problem)
	default:
		heading = locales.New("workflow.done")
	}
	blocks := []string{heading.With("Title", w.Title).Markdown(s.lang)}
	if !awaited && !w.Cancelled {
		blocks = append(blocks, results(w)...)
	}
	msg := chat.Outgoing{Text: strings.Join(blocks, "\n\n")}
	if w.Changed {
		undo := s.option(locales.New("button.undo"), "", "undo", w.ID)
		msg.Buttons = s.tx.Offer(chat.NewToken(), s.menu(buttonLife), []store.Option{undo})
	}
	s.tx.Send(w.At, msg)
	s.tellStartingModel(awaited)
}

// results returns, in Markdown, the outputs that no other node took.
func results(w *Workflow) (blocks []string) {
	for i := range w.Nodes {
		node := &w.Nodes[i]
		if node.State != NodeDone || node.Output == "" || hasDependants(w, node) {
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
