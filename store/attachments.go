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

// Upload is a request that waits for files too big for its platform.
type Upload struct {
	Messages []chat.Incoming `json:"messages"`
	// Wanted are the attachments to come through the link, in order.
	Wanted  []chat.Attachment `json:"wanted"`
	Expires time.Time         `json:"expires"`
}

var (
	// MessageFiles is keyed by CarrierKey.
	MessageFiles = NewTable[string]("carried", Rules[MessageFile]{
		Forget:  Erased,
		Expired: func(r MessageFile, _ Lives) bool { return time.Since(r.At) > 30*Day },
	})
	// Uploads is keyed by the link's token.
	Uploads = NewTable[string]("uploads", Rules[Upload]{
		Forget:  Erased,
		Expired: func(r Upload, _ Lives) bool { return time.Since(r.Expires) > 0 },
	})
)

// MessageKey names a message within a chat's records.
func MessageKey(at chat.Address, ref string) string { return at.Chat + "/" + ref }
