// Package chat holds the ids and platform-neutral messages that adapters and
// the runtime exchange.
package chat

import (
	"crypto/rand"
	"strings"
)

// ID names a DM, group or channel. It is minted from the chat's first address
// and kept when the platform renumbers the chat. It is safe as a folder name.
type ID string

// ConversationID names one history within a chat.
type ConversationID string

// UserID is "platform:id", as written in REMORA_OWNERS.
type UserID string

// Platform is the part before the colon.
func (u UserID) Platform() string {
	platform, _, _ := strings.Cut(string(u), ":")
	return platform
}

// Native is the platform's own id for the person.
func (u UserID) Native() string {
	_, id, _ := strings.Cut(string(u), ":")
	return id
}

// Address is a place on a platform where messages can be sent.
type Address struct {
	Platform string `json:"platform"`
	Chat     string `json:"chat"`
	Thread   string `json:"thread,omitempty"`
}

func (a Address) String() string { return a.Platform + ":" + a.Chat + ":" + a.Thread }

// InitialID returns the id of a chat first seen at a.
func (a Address) InitialID() ID {
	return ID(strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, a.Platform+"-"+a.Chat))
}

// Conversation returns the conversation that messages at a belong to.
func (a Address) Conversation() ConversationID {
	if a.Thread == "" {
		return "main"
	}
	return ConversationID("thread-" + a.Thread)
}

// Role is what a person may do. The zero value may do nothing.
type Role string

// The roles, from least to most trusted.
const (
	Stranger Role = ""
	Guest    Role = "guest" // a member let in by a wildcard
	Member   Role = "member"
	Owner    Role = "owner"
)

// User is a person on a platform.
type User struct {
	ID   UserID `json:"id"`
	Name string `json:"name,omitempty"`
	// Language is the platform's hint, as a BCP 47 tag.
	Language string `json:"language,omitempty"`
	// Outsider marks guests and other organisations' people, whom no wildcard admits.
	Outsider bool `json:"outsider,omitempty"`
	// Role is set by the runtime; an adapter's value is ignored.
	Role Role `json:"role,omitempty"`
}

// NewToken returns 80 random bits as 16 letters and digits.
func NewToken() string { return strings.ToLower(rand.Text()[:16]) }
