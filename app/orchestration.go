package app

import (
	"remora/features/workflows"
	"remora/internal/setting"
	"remora/tools/core"
)

func wireOrchestration(a *App) error {
	settings := setting.Read[workflows.Settings](a.Config.Source)
	feature, err := workflows.New(settings, a.Store, a.Children)
	a.Add(feature)
	a.AddTools(core.New(a.Children, settings.Orchestration.MaxDepth))
	return err
}
