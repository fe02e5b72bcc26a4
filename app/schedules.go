package app

import (
	"net/http"

	"remora/features/digests"
	"remora/features/digests/trending"
	"remora/features/schedules"
	"remora/internal/setting"
)

func wireSchedules(a *App) error {
	sources := trending.New(setting.Read[trending.Settings](a.Config.Source), http.DefaultClient, a.Guard.Client(), a.downloads.List)
	digester := digests.New(a.Engine, sources, a.downloads.DownloadOnce)
	a.Add(digester.Feature(), schedules.New[digests.Digest](a.Engine, digester))
	return nil
}
