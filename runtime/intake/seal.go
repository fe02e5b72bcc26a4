package intake

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"remora/internal/chat"
	"remora/store"
)

// Confides reports whether a message's text must stay out of the database, whose
// freed pages keep what was deleted. Such a message is stored only after Seal.
func (in *Intake) Confides(tx *store.Tx, msg chat.Incoming, waiting []store.Entry[store.Arrival]) bool {
	confidential := func(m chat.Incoming) bool {
		return m.From.ID == msg.From.ID && slices.ContainsFunc(in.commands, func(c Command) bool { return c.Confidential && c.Name == m.Command })
	}
	if msg.Text == "" || msg.Command != "" {
		return msg.Text != "" && confidential(msg)
	}
	form, _ := store.Forms.Get(tx, msg.At.Conversation())
	// A command that still waits has not made its form yet.
	return form.Confidential && form.User == msg.From.ID ||
		slices.ContainsFunc(waiting, func(e store.Entry[store.Arrival]) bool { return confidential(e.Value.Message) })
}

// Seal moves a message's text to a private file, from which its turn gets it back.
func (in *Intake) Seal(id chat.ID, msg chat.Incoming) (store.Arrival, error) {
	text := msg.Text
	msg.Text = ""
	arrival := store.Arrival{Message: msg, Sealed: true}
	path, err := in.sealPath(id, arrival)
	if err != nil {
		return arrival, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return arrival, err
	}
	_, err = file.WriteString(text)
	return arrival, errors.Join(err, file.Sync(), file.Close())
}

// Shred removes the text of an arrival that has left the queue, if it was sealed.
func (in *Intake) Shred(id chat.ID, arrival store.Arrival) {
	if !arrival.Sealed {
		return
	}
	if path, err := in.sealPath(id, arrival); err == nil {
		_ = os.Remove(path)
	}
}

func (in *Intake) sealPath(id chat.ID, arrival store.Arrival) (string, error) {
	dir, err := in.Workspaces.Open(id).Private("sealed")
	return filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(arrival.Message.Key)))), err
}

func (in *Intake) unseal(t *Turn) error {
	for i := range t.entries {
		arrival := &t.entries[i].Value
		if !arrival.Sealed {
			continue
		}
		path, err := in.sealPath(t.Chat, *arrival)
		if err != nil {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		arrival.Message.Text = string(text)
	}
	t.Text = t.entries[0].Value.Message.Text
	return nil
}
