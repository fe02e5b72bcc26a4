package store

import "time"

// Film is a video that a provider is making.
type Film struct {
	// Model is "provider/name".
	Model string `json:"model"`
	// Job, Status and Result are the provider's own handles.
	Job       string    `json:"job"`
	Status    string    `json:"status,omitempty"`
	Result    string    `json:"result,omitempty"`
	Submitted time.Time `json:"submitted"`
}

// Films holds the jobs not yet collected, by the key of the call that submitted each.
var Films = Table[string, Film]{"films"}
