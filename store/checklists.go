package store

import (
	"fmt"
	"strings"

	"remora/internal/chat"
)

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

// Checklists holds one checklist a conversation.
var Checklists = NewTable[chat.ConversationID]("checklists", Rules[Checklist]{Forget: Erased})
