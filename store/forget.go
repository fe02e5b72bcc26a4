package store

import (
	"time"

	"remora/internal/chat"
)

// KindForget is the work of erasing a chat. It has no key.
const KindForget Kind = "forget"

// Erasure is a confirmed /forget that is not yet done.
type Erasure struct {
	At    chat.Address `json:"at"`
	Asked time.Time    `json:"asked"`
	// Notice is set once the records are deleted, and is sent once their bytes are wiped.
	Notice string `json:"notice,omitempty"`
}

// Erasing is zero unless the chat is being erased.
var Erasing = NewSingle("erasing", Rules[Erasure]{Forget: Kept})

// ForgetSome removes up to so many records of a chat's history, so that no one commit is long. It reports whether more may be left.
func (tx *Tx) ForgetSome(most int) bool { return tx.deleteKeys(History.name, most, isEntry) == most }

// WithdrawUntil withdraws, in every conversation, the arrivals that had come by a time.
func (tx *Tx) WithdrawUntil(at time.Time) {
	for _, conv := range Arrivals.keys(tx) {
		for _, entry := range Arrivals.After(tx, conv, 0, 0) {
			if !entry.Value.Received.After(at) {
				tx.Withdraw(conv, entry)
				tx.Wake(KindIntake, string(conv), time.Now())
			}
		}
	}
}

// ForgetContent empties the tables that are Erased, in a chat that has no active run.
// Logs keep their counters, so that no old button or cursor comes to mean a new record.
func (tx *Tx) ForgetContent() {
	for _, table := range append(Tables(), Declared{Name: setAside, Forget: Erased}) {
		if table.Forget == Erased {
			tx.deleteKeys(table.Name, 0, func(key string) bool { return !table.IsLog || isEntry(key) })
		}
	}
	for _, row := range Conversations.All(tx) {
		Conversations.Put(tx, row.Key, Conversation{Epoch: row.Value.Epoch + 1, At: row.Value.At, Base: History.Last(tx, row.Key)})
	}
}

// findKeys returns up to most of a table's keys that match, or with 0 all.
func findKeys[K ~string](tx *Tx, table string, most int, match func(key string) bool) (keys []K) {
	tx.scan(table+sep, table+end, false, func(full string, _ []byte) bool {
		if key := full[len(table+sep):]; match(key) {
			keys = append(keys, K(key))
		}
		return most == 0 || len(keys) < most
	})
	return keys
}

func (tx *Tx) deleteKeys(table string, most int, match func(key string) bool) int {
	keys := findKeys[string](tx, table, most, match)
	for _, key := range keys {
		tx.do(func() error { return tx.kv.Delete(table + sep + key) })
	}
	return len(keys)
}
