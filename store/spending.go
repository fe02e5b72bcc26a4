package store

import (
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
)

// Spent is what was spent on models in one day, in UTC.
type Spent struct {
	Day   time.Time        `json:"day"`
	Usage transcript.Usage `json:"usage"`
	// Person is empty in a total over everyone.
	Person chat.UserID `json:"person,omitempty"`
	Name   string      `json:"name,omitempty"`
	// Raises counts the times that an owner added the cap again.
	Raises int `json:"raises,omitempty"`
	// Met lists the daily caps that the person has run into.
	Met []string `json:"met,omitempty"`
}

var (
	// Spending is keyed by day and person. A chat has its own; the global one is kept only while there are daily caps.
	Spending = Table[string, Spent]{"spending"}
	// TreeUsage holds what an active run and all its descendants have spent, by its id.
	TreeUsage = Table[string, transcript.Usage]{"tree_usage"}
)
