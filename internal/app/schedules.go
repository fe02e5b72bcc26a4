package app

import (
	"net/http"

	"remora/internal/config"
	"remora/internal/trending"
	"remora/runtime/schedules"
)

func wireSchedules(a *App) error {
	for _, name := range trending.URLSettings() {
		if _, err := config.URL(name, ""); err != nil {
			return err
		}
	}
	schedules.Add(schedules.Parts{
		Store: a.Store, Access: a.Access, Gate: a.Gate, Models: a.Models, Money: a.Money,
		Intake: a.Intake, Delivery: a.Delivery, Handlers: a.Handlers, Log: a.Log,
		Sources: &trending.Sources{Setting: config.Get, Client: http.DefaultClient, Guarded: a.Guard.Client(), List: a.listVideos},
	})
	return nil
}
