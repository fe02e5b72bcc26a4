package store

import "time"

// KindFilm is the work of cancelling a video that nobody waits for. Its key is the film's.
const KindFilm Kind = "film"

// Film is a video that a provider is making.
type Film struct {
	// Model is "provider/name".
	Model string `json:"model"`
	// Job, Status, Result and Cancel are the provider's own handles.
	Job       string    `json:"job"`
	Status    string    `json:"status,omitempty"`
	Result    string    `json:"result,omitempty"`
	Cancel    string    `json:"cancel,omitempty"`
	Submitted time.Time `json:"submitted"`
}

// Films holds the jobs not yet collected, by the key of the call that submitted each.
var Films = Table[string, Film]{"films"}
