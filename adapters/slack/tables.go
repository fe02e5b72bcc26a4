package slack

import (
	"time"

	"remora/store"
)

// SlackThread is a Slack thread, or a channel's top level, in which the bot has been addressed.
type SlackThread struct {
	Channel string `json:"channel"`
	Thread  string `json:"thread,omitempty"`
	// Last is the newest message that was stored, and User and Team say who wrote it.
	Last string    `json:"last"`
	User string    `json:"user"`
	Team string    `json:"team,omitempty"`
	At   time.Time `json:"at"`
}

// SlackPreview is a half-written reply that is showing in Slack.
type SlackPreview struct {
	Channel string `json:"channel"`
	TS      string `json:"ts"`
}

var (
	// SlackThreads is global, by "channel/thread".
	SlackThreads = store.NewTable[string]("slack-threads", store.Rules[SlackThread]{Forget: store.Kept})
	// SlackPreviews is global, by draft.
	SlackPreviews = store.NewTable[string]("slack-previews", store.Rules[SlackPreview]{Forget: store.Kept})
)
