package store

import (
	"strings"

	"remora/internal/chat"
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
