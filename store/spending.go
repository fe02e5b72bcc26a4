package store

import (
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
)

// Spent is what was spent in one day, in UTC.
type Spent struct {
	Day   time.Time        `json:"day"`
	Usage transcript.Usage `json:"usage"`
	// Person is empty in a total over everyone, and "guests" in one over them.
	Person chat.UserID `json:"person,omitempty"`
	Name   string      `json:"name,omitempty"`
	// Raises counts the times that an owner added the cap again.
	Raises int `json:"raises,omitempty"`
	// Met lists the caps that have been announced: to the owners in the global scope, and to a chat in its own.
	Met []string `json:"met,omitempty"`
}

// Tree is the account of a request with all its sub-agents and background work.
type Tree struct {
	transcript.Usage
	// Taken counts its model calls since it began, or since Continue.
	Taken int    `json:"taken,omitempty"`
	Pause *Pause `json:"pause,omitempty"`
}

// Pause is the Continue that a request waits for, once it has used up its model calls.
type Pause struct {
	Menu  string    `json:"menu"`
	Card  Card      `json:"card"`
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

const spendingLife = 31 * Day

var (
	// Spending is keyed by day and person. A chat has its own; the global one is kept only for what a daily cap binds.
	Spending = NewTable[string]("spending", Rules[Spent]{
		Forget: Kept, Unhurried: true,
		Expired: func(r Spent, _ Lives) bool { return time.Since(r.Day) > spendingLife },
	})
	// TreeUsage holds what an active run and all its descendants have spent, by its id.
	TreeUsage = NewTable[string]("tree_usage", Rules[Tree]{Forget: Erased})
)
