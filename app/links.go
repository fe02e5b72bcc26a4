package app

import (
	"remora/features/links"
	"remora/internal/setting"
)

func wireLinks(a *App) error {
	a.Add(links.New(setting.Read[links.Settings](a.Config.Source), a.Config.PublicURL, a.Engine).Feature())
	return nil
}
