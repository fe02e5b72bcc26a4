package app

import (
	"context"
	"net/http"

	"remora/app/config"
	"remora/features/digests/trending"
	"remora/features/schedules"
	"remora/internal/chat"
	"remora/runtime/engine"
	"remora/store"
)

func wireSchedules(a *App) error {
	for _, name := range trending.URLSettings() {
		if _, err := config.URL(name, ""); err != nil {
			return err
		}
	}
	// A schedule adds records with nobody writing, so its chat is tidied for as long as it has one.
	a.Add(engine.Feature{Tidy: func(ctx context.Context, id chat.ID) (waiting bool, err error) {
		err = a.Store.View(ctx, id, func(tx *store.Tx) error {
			waiting = len(schedules.Schedules.All(tx)) > 0
			return nil
		})
		return waiting, err
	}})
	schedules.Add(schedules.Parts{
		Store: a.Store, Access: a.Access, Gate: a.Gate, Models: a.Models, Money: a.Billing,
		Intake: a.Intake, Delivery: a.Outbox, Handlers: a.Handlers, Log: a.Log,
		Sources: &trending.Sources{Setting: config.Get, Client: http.DefaultClient, Guarded: a.Guard.Client(), List: a.listVideos},
	})
	return nil
}
