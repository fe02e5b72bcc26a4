package store

import (
	"fmt"
	"strings"

	"remora/internal/chat"
	"remora/internal/outage"
	"remora/internal/transcript"
)

// Conversation is written only by the agent, under its epoch.
type Conversation struct {
	// Epoch rises with each advance, which fences off the one before.
	Epoch uint64       `json:"epoch"`
	At    chat.Address `json:"at"`
	// Base is the last History entry that the model no longer sees.
	Base uint64 `json:"base,omitempty"`
	// Summary stands for what compaction took out of the model's sight.
	Summary Summary `json:"summary,omitzero"`
	// Profile is the chat's as it stood when the conversation began, or when the chat was given it.
	Profile *Resolved `json:"profile,omitempty"`
	// Loaded lists the capabilities and single tools in the prompt, in the order they came.
	Loaded []string `json:"loaded,omitempty"`
	// Briefed holds a digest of the last briefing from each source, so that none repeats.
	Briefed map[string]string `json:"briefed,omitempty"`
	// NoRoom is the wait for a full disk, until a call has written something again.
	NoRoom outage.Wait `json:"no_room,omitzero"`
	// Outside marks a history that holds outside content.
	Outside bool `json:"outside,omitempty"`
	// Undoable is the run that ended last, if it changed files.
	Undoable string `json:"undoable,omitempty"`
	Run      *Run   `json:"run,omitempty"`
	// Overtaken is a run that waits for its model while Run, which needs none, goes first.
	Overtaken *Run `json:"passed,omitempty"`
}

// Resolved is a profile's name and its tool selectors.
type Resolved struct {
	Name  string   `json:"name,omitempty"`
	Tools []string `json:"tools,omitempty"`
}

// Summary is the older part of a conversation, in brief.
type Summary struct {
	Text string `json:"text,omitempty"`
	// Files are the paths that it mentioned, oldest first.
	Files []string `json:"files,omitempty"`
	// Checklist is the checklist as it then stood.
	Checklist string `json:"checklist,omitempty"`
}

// Checklist is a conversation's plan.
type Checklist struct {
	// Panel names the message that shows it.
	Panel string `json:"panel"`
	Items []Todo `json:"items"`
}

// Todo is one item of a Checklist.
type Todo struct {
	ID     string `json:"id"`
	Text   string `json:"text"`
	Status string `json:"status"`
}

// String lays the checklist out for a model.
func (c Checklist) String() string {
	var lines []string
	for _, item := range c.Items {
		lines = append(lines, fmt.Sprintf("%s [%s] %s", item.ID, item.Status, item.Text))
	}
	return strings.Join(lines, "\n")
}

var (
	// Conversations holds each conversation's state and its active run.
	Conversations = NewTable[chat.ConversationID]("conversations", Rules[Conversation]{Forget: Kept, Lost: "work"})
	// History holds each conversation's transcript.
	History = NewLog[chat.ConversationID]("history", Rules[transcript.Message]{Forget: Erased, Lost: "history", Counted: "history"})
	// Checklists holds one checklist a conversation.
	Checklists = NewTable[chat.ConversationID]("checklists", Rules[Checklist]{Forget: Erased})
)

// ChildConversation names the conversation of one run that a call starts apart from its own. Kind is any one word but "thread".
func ChildConversation(kind, call string) chat.ConversationID {
	return chat.ConversationID(kind + "-" + call)
}

// DropChildConversations removes all trace of the child conversations whose run has ended and been forgotten.
func (tx *Tx) DropChildConversations() {
	remembered := map[chat.ConversationID]bool{}
	for _, row := range Runs.All(tx) {
		remembered[row.Value.Conversation] = true
	}
	for _, row := range Conversations.All(tx) {
		kind, _, named := strings.Cut(string(row.Key), "-")
		if !named || kind == "thread" || row.Value.Run != nil || remembered[row.Key] || !tx.DueAt(KindAdvance, string(row.Key)).IsZero() {
			continue
		}
		History.drop(tx, row.Key)
		Events.drop(tx, row.Key)
		Checklists.Delete(tx, row.Key)
		Conversations.Delete(tx, row.Key)
	}
}
