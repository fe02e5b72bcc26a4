package inbox

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"remora/internal/chat"
	"remora/store"
)

// Knows reports whether there is such a command.
func (in *Intake) Knows(command string) bool {
	return slices.ContainsFunc(in.commands, func(c Command) bool { return c.Name == command })
}

// Withhold empties a message's quote if what it quotes gave a secret. Not every platform lets the bot delete that.
func Withhold(tx *store.Tx, msg *chat.Incoming) {
	if msg.Quote == nil {
		return
	}
	if _, secret := store.SecretMessages.Get(tx, store.MessageKey(msg.At, msg.Quote.Ref)); secret {
		msg.Quote = &chat.Quote{Author: msg.Quote.Author, Text: "[A secret, which is not shown.]"}
	}
}

// DeleteSealed removes the text of an arrival that has left the queue, if it was sealed.
func (in *Intake) DeleteSealed(id chat.ID, arrival store.Arrival) {
	if !arrival.Sealed {
		return
	}
	if dir, err := in.Workspaces.Open(id).Private("sealed"); err == nil {
		_ = os.Remove(filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(arrival.Message.Key)))))
	}
}

// unseal turns a sealed arrival, whose text may be a secret, into a request to send that again.
func (t *Turn) unseal() {
	if t.entries[0].Value.Sealed {
		t.Choice = &store.Choice{Action: "secret.sealed"}
	}
}
