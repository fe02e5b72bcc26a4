package app

import (
	"remora/internal/setting"
	"remora/tools/web"
)

func wireWeb(a *App) error {
	bundle, err := web.New(setting.Read[web.Settings](a.Config.Source), a.Providers.Search(a.Models), a.Guard)
	a.AddTools(bundle)
	return err
}
