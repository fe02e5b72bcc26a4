package app

import (
	"remora/features/downloads"
	"remora/features/downloads/download"
	"remora/internal/setting"
)

func wireDownloads(a *App) (err error) {
	downloader := download.New(a.Sandbox, a.Guard, a.Config.Data)
	a.downloads, err = downloads.New(setting.Read[downloads.Settings](a.Config.Source), downloader, a.Store, a.Access, a.Adapters)
	if err == nil {
		a.Add(a.downloads.Feature())
	}
	return err
}
