package inbox

import (
	"time"

	"remora/internal/chat"
	"remora/store"
)

const formLife = 10 * time.Minute

// Form makes a person's next message in a conversation the answer to an action.
type Form struct {
	Choice  store.Choice `json:"choice"`
	User    chat.UserID  `json:"user"`
	Files   bool         `json:"files,omitempty"` // a file answers it too
	Expires time.Time    `json:"expires"`
	// Confidential marks a wait for a secret. Only an older data folder has such forms.
	Confidential bool `json:"confidential,omitempty"`
	// Secrets are set only under waitsKey.
	Secrets []secretWait `json:"secrets,omitempty"`
}

// Forms holds at most one form a conversation.
var Forms = store.NewTable[chat.ConversationID]("forms", store.Rules[Form]{
	Forget:  store.Erased,
	Expired: func(r Form, _ store.Lives) bool { return time.Since(r.Expires) > store.Day },
})

// Expect makes this person's next text message go to an action. With files, a file does too.
func (t *Turn) Expect(choice store.Choice, files bool) {
	form := Form{Choice: choice, User: t.From.ID, Files: files, Expires: time.Now().Add(formLife)}
	t.Then(func(tx *store.Tx) { Forms.Put(tx, t.Conversation, form) })
}

// choiceOf returns an arrival's own choice, or that of the form which it answers by typing.
// It closes a form that has expired, or that its person has left for a command or a button.
func choiceOf(tx *store.Tx, conv chat.ConversationID, arrival store.Arrival) (choice *store.Choice, typed bool) {
	msg, choice := arrival.Message, arrival.Choice
	switch form, open := Forms.Get(tx, conv); {
	case !open, arrival.Held:
	case arrival.Received.After(form.Expires), form.User == msg.From.ID && (msg.Command != "" || choice != nil):
		Forms.Delete(tx, conv)
	case form.User == msg.From.ID && !form.Confidential && (len(msg.Files) == 0 || form.Files):
		choice, typed = &form.Choice, true
	}
	if arrival.Sealed {
		choice = &store.Choice{Action: actionSealed}
	}
	return choice, typed
}

// closeForm removes the form that waits for a message's sender, and reports whether there was one.
func closeForm(tx *store.Tx, msg chat.Incoming) bool {
	form, open := Forms.Get(tx, msg.At.Conversation())
	if !open || form.User != msg.From.ID {
		return false
	}
	Forms.Delete(tx, msg.At.Conversation())
	return true
}
