package store

import "remora/internal/chat"

// KindHolding is the work of checking that a chat's Holding still has its worker. It has no key.
const KindHolding Kind = "holding"

// Holding is what a chat keeps in the memory of one of a cluster's workers.
type Holding struct {
	Worker string `json:"worker,omitempty"`
	// At is where its loss is told.
	At        chat.Address `json:"at,omitzero"`
	Kernel    bool         `json:"kernel,omitempty"`
	Processes []string     `json:"processes,omitempty"`
}

// Held is zero unless a worker holds something of the chat's.
var Held = Single[Holding]{"held"}
