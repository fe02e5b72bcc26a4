package store

import (
	"strings"

	"remora/internal/chat"
)

// Aside names the conversation of one run that a call starts apart from its own. Kind is "task", "film" or "api".
func Aside(kind, call string) chat.ConversationID { return chat.ConversationID(kind + "-" + call) }

// DropAsides removes all trace of the asides whose run has ended and been forgotten.
func (tx *Tx) DropAsides() {
	remembered := map[chat.ConversationID]bool{}
	for _, row := range Runs.All(tx) {
		remembered[row.Value.Conversation] = true
	}
	for _, row := range Conversations.All(tx) {
		kind, _, _ := strings.Cut(string(row.Key), "-")
		if kind != "task" && kind != "film" && kind != "api" || row.Value.Run != nil || remembered[row.Key] || !tx.DueAt(KindAdvance, string(row.Key)).IsZero() {
			continue
		}
		History.drop(tx, row.Key)
		Events.drop(tx, row.Key)
		Checklists.Delete(tx, row.Key)
		Conversations.Delete(tx, row.Key)
	}
}
