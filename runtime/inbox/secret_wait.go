package inbox

import (
	"slices"
	"time"

	"remora/internal/chat"
	"remora/store"
)

const (
	// askedLife is how long a secret is waited for.
	askedLife = time.Hour
	// waryLife is how long a stray value is watched for, and how long a refusal guards the next message.
	waryLife = 10 * time.Minute
	// waitMemory is how long after a wait's end a late value is still kept from the model.
	waitMemory = 7 * store.Day
	// waitsKey is the key in Forms of a chat's waits. No conversation has that name.
	waitsKey chat.ConversationID = "secrets"
)

// secretMessages holds, by store.MessageKey, when a message gave a secret, since the chat may still show it.
var secretMessages = store.NewTable[string]("confided", store.Rules[time.Time]{Forget: store.Kept})

// waitState says what becomes of the next message of someone who has used /secret. With none, only the rest of a value is expected.
type waitState string

const (
	asked   waitState = "asked"   // it is saved
	invited waitState = "invited" // it is saved, or discarded if it reads as a sentence
	refused waitState = "refused" // it is discarded
	wary    waitState = "wary"    // it is discarded if it is only what looks like a key
)

func (s waitState) saves() bool { return s == asked || s == invited }

// secretWait follows one person's giving of a secret in a chat. It holds nothing of the value.
type secretWait struct {
	// ID also names the prompt in the outbox.
	ID    string       `json:"id"`
	User  chat.UserID  `json:"user"`
	At    chat.Address `json:"at"`
	Name  string       `json:"name,omitempty"`
	State waitState    `json:"state,omitempty"`
	Until time.Time    `json:"until"`
	// Field means that the prompt offers a field, and is replaced when the wait ends.
	Field bool `json:"field,omitempty"`
	// Last is set after a message that more of the same value may follow.
	Last *secretPart `json:"last,omitempty"`
}

// secretPart is one message of a value that came in several.
type secretPart struct {
	Sent   time.Time    `json:"sent"`
	Album  string       `json:"album"`
	Choice store.Choice `json:"choice"`
	// Length is the message's, in characters. Saved is the bytes of the value so far, or zero if it is being discarded.
	Length int `json:"length,omitempty"`
	Saved  int `json:"saved,omitempty"`
	Count  int `json:"count,omitempty"`
}

// newWait asks a message's sender for a secret.
func newWait(id string, msg chat.Incoming, name string) secretWait {
	return secretWait{ID: id, User: msg.From.ID, At: msg.At, Name: name, State: asked, Until: time.Now().Add(askedLife)}
}

func secretWaits(tx *store.Tx) []secretWait {
	form, _ := Forms.Get(tx, waitsKey)
	return form.Secrets
}

// setWait replaces a person's wait. One that expects neither a message nor the rest of a value removes it.
func setWait(tx *store.Tx, user chat.UserID, wait secretWait) {
	waits := slices.DeleteFunc(secretWaits(tx), func(w secretWait) bool { return w.User == user || time.Since(w.Until) > waitMemory })
	if wait.State != "" || wait.Last != nil {
		waits = append(waits, wait)
	}
	if len(waits) == 0 {
		Forms.Delete(tx, waitsKey)
		return
	}
	Forms.Put(tx, waitsKey, Form{Secrets: waits, Expires: time.Now().Add(waitMemory)})
}

// removeWait removes and returns the wait that matches, if one does.
func removeWait(tx *store.Tx, match func(secretWait) bool) secretWait {
	for _, wait := range secretWaits(tx) {
		if match(wait) {
			setWait(tx, wait.User, secretWait{})
			return wait
		}
	}
	return secretWait{}
}
