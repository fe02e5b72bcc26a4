// Package background is all that the runtime knows of work that outlives the run which started it.
package background

import (
	"remora/internal/chat"
	"remora/store"
)

// Work is a piece of background work that has not ended. Its runs carry a store.Job with its ID.
type Work struct {
	ID string
	// Conversation is where it speaks, and where /stop reaches it.
	Conversation chat.ConversationID
	Starter      chat.User
	// Account is the run whose cap it spends from, and Above lists the runs that led to it.
	Account string
	Above   []string
	// Running lists the conversations in which it has a run.
	Running []chat.ConversationID
}

// Source is a feature that starts background work. It passes over an id that is not its own.
type Source interface {
	// Underway lists the chat's work, oldest first.
	Underway(tx *store.Tx) []Work
	// Cancel stops the work of an id, and all that the work or run of that id led to.
	Cancel(tx *store.Tx, id string)
	// Changed says that one of the work's runs has ended, or has something new to show.
	Changed(tx *store.Tx, id string)
}

// Sources is a Source made of every feature's. It is filled before the bot starts.
type Sources []Source

// Underway implements Source.
func (all *Sources) Underway(tx *store.Tx) (list []Work) {
	for _, source := range *all {
		list = append(list, source.Underway(tx)...)
	}
	return list
}

// Cancel implements Source.
func (all *Sources) Cancel(tx *store.Tx, id string) {
	for _, source := range *all {
		source.Cancel(tx, id)
	}
}

// Changed implements Source.
func (all *Sources) Changed(tx *store.Tx, id string) {
	for _, source := range *all {
		source.Changed(tx, id)
	}
}
