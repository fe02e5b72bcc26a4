package dispatch

import (
	"remora/internal/chat"
	"remora/store"
)

// KindLease is the work of checking that a chat's WorkerLease still has its worker. It has no key.
const KindLease store.Kind = "holding"

// WorkerLease is what a chat keeps in the memory of one of a cluster's workers.
type WorkerLease struct {
	Worker string `json:"worker,omitempty"`
	// At is where its loss is told.
	At        chat.Address `json:"at,omitzero"`
	Kernel    bool         `json:"kernel,omitempty"`
	Processes []string     `json:"processes,omitempty"`
}

// Lease is zero unless a worker holds something of the chat's.
var Lease = store.NewSingle("held", store.Rules[WorkerLease]{Forget: store.Kept})
