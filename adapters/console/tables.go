package console

import (
	"time"

	"remora/internal/chat"
	"remora/store"
)

// message is a message on the console, which has no platform to keep it.
type message struct {
	At time.Time `json:"at"`
	// From and Key are set on the person's messages, whose Text is plain.
	From *chat.User `json:"from,omitempty"`
	Key  string     `json:"key,omitempty"`
	// Pending is set until the inbox has the message.
	Pending bool            `json:"pending,omitempty"`
	Text    string          `json:"text,omitempty"`
	Files   []storedFile    `json:"files,omitempty"`
	Buttons [][]chat.Button `json:"buttons,omitempty"`
	Steps   []chat.Step     `json:"steps,omitempty"`
}

// storedFile is the console's own copy of a file. ID and Thumbnail are names in its folder.
type storedFile struct {
	ID        string `json:"id"`
	Thumbnail string `json:"thumbnail,omitempty"`
	Name      string `json:"name"`
	Size      int64  `json:"size"`
	Width     int    `json:"width,omitempty"`
	Height    int    `json:"height,omitempty"`
}

// messages is in the console's chat, under the empty key.
var messages = store.NewLog[string]("console", store.Rules[message]{Forget: store.Erased, Lost: "history"})
