package store

import (
	"time"

	"remora/internal/chat"
)

// MessageFile is the workspace file that a message in the chat stands for, so that a
// reply to the message acts on that file rather than on the platform's copy.
type MessageFile struct {
	Path string    `json:"path"`
	Size int64     `json:"size"`
	At   time.Time `json:"at"`
}

// MessageFiles is keyed by MessageKey.
var MessageFiles = NewTable[string]("carried", Rules[MessageFile]{
	Forget:  Erased,
	Expired: func(r MessageFile, _ Lives) bool { return time.Since(r.At) > 30*Day },
})

// MessageKey names a message within a chat's records.
func MessageKey(at chat.Address, ref string) string { return at.Chat + "/" + ref }
