package generation

import (
	"context"
	"errors"
	"time"

	"remora/runtime/model"
	"remora/store"
)

const (
	// kindCancelVideo is the work of cancelling a video that nobody waits for. Its key is that in VideoJobs.
	kindCancelVideo store.Kind = "film"
	// A job that is still unfinished this long after it was submitted is given up.
	longestVideoJob = 2 * time.Hour
	cancelTimeout   = 30 * time.Second
	cancelRetry     = 15 * time.Second
)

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

func (j VideoJob) ticket() model.Ticket {
	return model.Ticket{ID: j.Job, Status: j.Status, Result: j.Result, Cancel: j.Cancel}
}

func isTransient(err error) bool { return errors.As(err, &model.TransientError{}) }

// cancelVideo asks the provider to drop a job, again after a passing failure, and then forgets it.
func (s *service) cancelVideo(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	var pending VideoJob
	var found bool
	err = s.store.Read(ctx, work.Chat, func(tx *store.Tx) { pending, found = VideoJobs.Get(tx, work.Key) })
	if err != nil {
		return next, err
	}
	if found {
		switch err := s.askToCancel(ctx, pending); {
		case isTransient(err) && time.Since(pending.Submitted) < longestVideoJob:
			next = time.Now().Add(cancelRetry)
		case err != nil:
			s.log.Warn("a stopped video was not cancelled at its provider", "job", pending.Job, "error", err)
		}
	}
	return next, s.store.Write(ctx, work.Chat, func(tx *store.Tx) {
		tx.SetDue(work.Kind, work.Key, next)
		if next.IsZero() {
			VideoJobs.Delete(tx, work.Key)
		}
	})
}

func (s *service) askToCancel(ctx context.Context, pending VideoJob) error {
	ctx, cancel := context.WithTimeout(ctx, cancelTimeout)
	defer cancel()
	models, err := s.videos.Choose(pending.Model)
	if err != nil {
		return err
	}
	return models[0].Provider.Video.Cancel(ctx, models[0], pending.ticket())
}
