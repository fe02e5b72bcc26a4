package machines

import (
	"time"

	"remora/store"
)

// KindMachine is the work of pausing or deleting a remote sandbox. Its key is the sandbox's label.
const KindMachine store.Kind = "machine"

// Record is a remote sandbox, saved before the service is asked to create it.
type Record struct {
	Service string `json:"service"`
	// Image is the template or snapshot that was asked for.
	Image string `json:"image,omitempty"`
	// ID is the service's own, and empty until it is known.
	ID string `json:"id,omitempty"`
	// Changing is the time until which others wait for the process that is creating or pausing it.
	Changing time.Time `json:"changing,omitzero"`
	// Calls holds the deadline of each call that is using it.
	Calls map[string]time.Time `json:"calls,omitempty"`
	// Used is when the last call ended, or when it was discarded.
	Used time.Time `json:"used,omitzero"`
	// Replacement means that it follows one that was lost, and that no model has been told.
	Replacement bool `json:"replacement,omitempty"`
	// NoShell means that Bash did not start in it, so it is replaced when the image changes.
	NoShell bool `json:"no_shell,omitempty"`
	// Discarded means that it is only waiting to be deleted.
	Discarded bool `json:"discarded,omitempty"`
}

// Machines holds a chat's remote sandboxes by label. For each service, at most one is in use; the rest are discarded.
var Machines = store.NewTable[string]("machines", store.Rules[Record]{Forget: store.Kept})

// discard has a remote sandbox deleted. Its record stays until the service has done so.
func discard(tx *store.Tx, label string) {
	if m, found := Machines.Get(tx, label); found && !m.Discarded {
		m.Discarded, m.Used = true, time.Now()
		Machines.Put(tx, label, m)
		tx.Wake(KindMachine, label, m.Used)
	}
}

// DiscardAll has all of a chat's remote sandboxes deleted.
func DiscardAll(tx *store.Tx) {
	for _, row := range Machines.All(tx) {
		discard(tx, row.Key)
	}
}

func init() {
	store.OnMend(func(tx *store.Tx) {
		for _, row := range Machines.All(tx) {
			tx.Wake(KindMachine, row.Key, time.Now())
		}
	})
}
