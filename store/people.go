package store

import (
	"time"

	"remora/internal/chat"
)

// JoinRequest is a stranger's wish to be let in.
type JoinRequest struct {
	User chat.User `json:"user"`
	// At is where they wrote.
	At    chat.Address `json:"at"`
	Asked time.Time    `json:"asked"`
	// AnsweredIn is the owner's turn that settled it.
	AnsweredIn string `json:"answered_in,omitempty"`
}

// JoinRequests is global.
var JoinRequests = NewTable[chat.UserID]("join_requests", Rules[JoinRequest]{Forget: Kept})

// PairingCode is global, and empty once it has been used.
var PairingCode = NewSingle("pairing_code", Rules[string]{Forget: Kept})
