package app

import (
	"remora/features/mcp"
	"remora/internal/setting"
	"remora/tools"
)

func wireConnected(a *App) error {
	apps, err := mcp.New(setting.Read[mcp.Settings](a.Config.Source), a.Gate.Rules)
	if err != nil {
		return err
	}
	a.Add(apps.Feature())
	tools.Provide(a.Services, apps)
	return nil
}
