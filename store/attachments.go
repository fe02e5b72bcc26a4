package store

import (
	"time"

	"remora/internal/chat"
)

// Carried is the workspace file that a message in the chat stands for, so that a
// reply to the message acts on that file rather than on the platform's copy.
type Carried struct {
	Path string    `json:"path"`
	Size int64     `json:"size"`
	At   time.Time `json:"at"`
}

// Upload is a request that waits for files too big for its platform.
type Upload struct {
	Messages []chat.Incoming `json:"messages"`
	// Wanted are the attachments to come through the link, in order.
	Wanted  []chat.Attachment `json:"wanted"`
	Expires time.Time         `json:"expires"`
}

var (
	// CarriedFiles is keyed by CarrierKey.
	CarriedFiles = Table[string, Carried]{"carried"}
	// Uploads is keyed by the link's token.
	Uploads = Table[string, Upload]{"uploads"}
)

// CarrierKey names a message within a chat's records.
func CarrierKey(at chat.Address, ref string) string { return at.Chat + "/" + ref }
