package studio

import (
	"time"

	"remora/store"
)

// KindVideoJob is the work of cancelling a video that nobody waits for. Its key is the film's.
const KindVideoJob store.Kind = "film"

// VideoJob is a video that a provider is making.
type VideoJob struct {
	// Model is "provider/name".
	Model string `json:"model"`
	// Job, Status, Result and Cancel are the provider's own handles.
	Job       string    `json:"job"`
	Status    string    `json:"status,omitempty"`
	Result    string    `json:"result,omitempty"`
	Cancel    string    `json:"cancel,omitempty"`
	Submitted time.Time `json:"submitted"`
}

// VideoJobs holds the jobs not yet collected, by the key of the call that submitted each.
var VideoJobs = store.NewTable[string]("films", store.Rules[VideoJob]{
	Forget:  store.Erased,
	Expired: func(r VideoJob, _ store.Lives) bool { return time.Since(r.Submitted) > 30*store.Day },
})
