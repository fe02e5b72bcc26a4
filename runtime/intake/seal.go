package intake

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/store"
)

// Confides reports whether a message's text must stay out of the database, whose
// freed pages keep what was deleted. Such a message is stored only after Seal.
func (in *Intake) Confides(tx *store.Tx, msg chat.Incoming, waiting []store.Entry[store.Arrival]) bool {
	confidential := func(m chat.Incoming) bool { return m.From.ID == msg.From.ID && in.confidential(m.Command) }
	if msg.Text == "" || msg.Command != "" {
		return msg.Text != "" && confidential(msg)
	}
	_, form, _ := formFor(tx, msg.At.Conversation(), msg)
	// A command that still waits has not made its form yet.
	return form.Confidential && form.User == msg.From.ID ||
		slices.ContainsFunc(waiting, func(e store.Entry[store.Arrival]) bool { return confidential(e.Value.Message) })
}

func (in *Intake) confidential(command string) bool {
	return slices.ContainsFunc(in.commands, func(c Command) bool { return c.Confidential && c.Name == command })
}

// formFor returns the form that a message meets, and the conversation that holds it.
// A secret that was asked for outside any thread may come in one, as a reply to the prompt.
func formFor(tx *store.Tx, conv chat.ConversationID, msg chat.Incoming) (holder chat.ConversationID, form store.Form, asked bool) {
	if form, asked = store.Forms.Get(tx, conv); asked {
		return conv, form, true
	}
	top := chat.Address{}.Conversation()
	if form, _ = store.Forms.Get(tx, top); form.Confidential && form.User == msg.From.ID {
		return top, form, true
	}
	return conv, store.Form{}, false
}

// noteConfided remembers the messages of a turn that may have given a secret, for Withhold.
func (t *Turn) noteConfided(tx *store.Tx) {
	for _, msg := range t.Messages() {
		if msg.Ref != "" {
			store.Confided.Put(tx, store.CarrierKey(msg.At, msg.Ref), time.Now())
		}
	}
}

// Withhold empties a message's quote if what it quotes gave a secret. Not every platform lets the bot delete that.
func Withhold(tx *store.Tx, msg *chat.Incoming) {
	if msg.Quote == nil {
		return
	}
	if _, secret := store.Confided.Get(tx, store.CarrierKey(msg.At, msg.Quote.Ref)); secret {
		msg.Quote = &chat.Quote{Author: msg.Quote.Author, Text: "[A secret, which is not shown.]"}
	}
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
	// It is not emptied first: this may be a repeat, while the first delivery is being read.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return arrival, err
	}
	_, err = file.WriteString(text)
	return arrival, errors.Join(err, file.Truncate(int64(len(text))), file.Sync(), file.Close())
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
