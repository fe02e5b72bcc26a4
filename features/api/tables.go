package api

import (
	"time"

	"remora/internal/chat"
	"remora/store"
)

// savedSession lets a program outside a chat call that chat's tools.
type savedSession struct {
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

// sessionCalls lists the calls of a session that may not have ended.
type sessionCalls struct {
	Open []openCall `json:"open,omitempty"`
	// Revoked refuses a call whose token was checked just before the session was removed.
	Revoked bool `json:"revoked,omitempty"`
}

type openCall struct {
	ID string `json:"id"`
	// Request is what an MCP client will name if it cancels.
	Request string `json:"request,omitempty"`
}

var (
	// sessionTable is global, by id.
	sessionTable = store.NewTable[string]("sessions", store.Rules[savedSession]{Forget: store.Kept, Lost: "sessions"})
	// openCallTable is a chat's, by session id.
	openCallTable = store.NewTable[string]("open_calls", store.Rules[sessionCalls]{Forget: store.Kept})
)
