package store

import (
	"time"

	"remora/internal/chat"
)

// Chat is a chat's identity and settings.
type Chat struct {
	Home     chat.Address `json:"home"` // without a thread
	Group    bool         `json:"group,omitempty"`
	Title    string       `json:"title,omitempty"`
	Mode     string       `json:"mode"`
	Model    string       `json:"model,omitempty"`
	Profile  string       `json:"profile,omitempty"`
	Language string       `json:"language,omitempty"`
	Zone     string       `json:"zone,omitempty"` // IANA name; empty until the chat says
}

// Person is someone let in while the bot ran, rather than by its settings.
type Person struct {
	Name  string    `json:"name,omitempty"`
	Role  chat.Role `json:"role"`
	Since time.Time `json:"since"`
}

var (
	// Settings is the chat's own record.
	Settings = Single[Chat]{"chat"}
	// Seen holds when each incoming event was first stored.
	Seen = Table[string, time.Time]{"seen"}
	// People is global.
	People = Table[chat.UserID, Person]{"people"}
	// Aliases is global. It maps the id that a moved chat's new address would get to the id it has.
	Aliases = Table[chat.ID, chat.ID]{"aliases"}
)
