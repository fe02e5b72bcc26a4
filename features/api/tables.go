package api

import (
	"time"

	"remora/internal/chat"
	"remora/store"
)

// SavedSession lets a program outside a chat call that chat's tools.
type SavedSession struct {
	Name string  `json:"name"`
	Chat chat.ID `json:"chat"`
	// Home is where the chat was when the session was made.
	Home chat.Address `json:"home"`
	// User is whose role its calls have.
	User    chat.UserID `json:"user"`
	Profile string      `json:"profile,omitempty"`
	Tools   []string    `json:"tools,omitempty"`
	// TokenHash is the token's SHA-256.
	TokenHash []byte    `json:"token_hash"`
	Created   time.Time `json:"created"`
}

// SessionCalls lists the calls of a session that may not have ended.
type SessionCalls struct {
	Open []OpenCall `json:"open,omitempty"`
	// Revoked turns back a call that was let in just before its session was removed.
	Revoked bool `json:"revoked,omitempty"`
}

// OpenCall is a direct run.
type OpenCall struct {
	ID string `json:"id"`
	// Request is what an MCP client will name if it cancels.
	Request string `json:"request,omitempty"`
}

var (
	// Sessions is global, by id.
	Sessions = store.NewTable[string]("sessions", store.Rules[SavedSession]{Forget: store.Kept, Lost: "sessions"})
	// OpenCalls is a chat's, by session id.
	OpenCalls = store.NewTable[string]("open_calls", store.Rules[SessionCalls]{Forget: store.Kept})
)
