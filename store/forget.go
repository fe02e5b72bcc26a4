package store

import (
	"strings"
	"time"

	"remora/internal/chat"
)

// KindForget is the work of erasing a chat. It has no key.
const KindForget Kind = "forget"

// Erasure is a confirmed /forget that is not yet done.
type Erasure struct {
	At    chat.Address `json:"at"`
	Asked time.Time    `json:"asked"`
}

// Erasing is zero unless the chat is being erased.
var Erasing = Single[Erasure]{"erasing"}

// ForgetContent removes the records of what was said and done in a chat that has
// no active run. Its settings, schedules, secrets and spending stay.
func (tx *Tx) ForgetContent() {
	tx.discardMachines()
	for _, log := range []string{History.name, Activity.name, Refusals.name, Notes.name, noteWords.name, ConsoleMessages.name} {
		// The counters stay, so that no old button or cursor comes to mean a new record.
		tx.deleteKeys(log, func(key string) bool { return strings.Contains(key, sep) })
	}
	for _, table := range []string{
		Runs.name, Checklists.name, Menus.name, Forms.name, CarriedFiles.name,
		Uploads.name, Panels.name, Posts.name, Mailings.name, Films.name, TreeUsage.name,
		Workflows.name, underway.name,
	} {
		tx.deleteKeys(table, func(string) bool { return true })
	}
	for _, row := range Conversations.All(tx) {
		Conversations.Put(tx, row.Key, Conversation{Epoch: row.Value.Epoch + 1, At: row.Value.At, Base: History.Last(tx, row.Key)})
	}
}

func (tx *Tx) deleteKeys(table string, match func(key string) bool) {
	var keys []string
	tx.do(func() error {
		return tx.kv.Scan(table+sep, table+end, false, func(key string, _ []byte) bool {
			if match(key[len(table+sep):]) {
				keys = append(keys, key)
			}
			return true
		})
	})
	for _, key := range keys {
		tx.do(func() error { return tx.kv.Delete(key) })
	}
}
