package studio

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"remora/internal/hosted"
	"remora/store"
)

const (
	cancelTimeout = 30 * time.Second
	cancelRetry   = 15 * time.Second
)

// CancelFilms returns the handler of store.KindFilm.
func CancelFilms(records *store.Store, services hosted.Services, log *slog.Logger) func(context.Context, store.Work, <-chan struct{}) (time.Time, error) {
	return func(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
		var film VideoJob
		var found bool
		err = records.View(ctx, work.Chat, func(tx *store.Tx) error {
			film, found = VideoJobs.Get(tx, work.Key)
			return nil
		})
		if err != nil {
			return next, err
		}
		if found {
			switch err := cancelFilm(ctx, services, film); {
			case errors.Is(err, hosted.ErrPassing) && time.Since(film.Submitted) < longestFilming:
				next = time.Now().Add(cancelRetry)
			case err != nil:
				log.Warn("a stopped video was not cancelled at its provider", "job", film.Job, "error", err)
			}
		}
		return next, records.Update(ctx, work.Chat, func(tx *store.Tx) error {
			tx.SetDue(work.Kind, work.Key, next)
			if next.IsZero() {
				VideoJobs.Delete(tx, work.Key)
			}
			return nil
		})
	}
}

func cancelFilm(ctx context.Context, services hosted.Services, film VideoJob) error {
	ctx, cancel := context.WithTimeout(ctx, cancelTimeout)
	defer cancel()
	model, err := filmer(services, film)
	if err != nil {
		return err
	}
	return model.Cancel(ctx, ticketOf(film))
}
