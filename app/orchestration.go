package app

import (
	"remora/features/workflows"
	_ "remora/features/workflows" // registers its tools
	"remora/features/workflows/workflow"
	"remora/tools"
)

// wireOrchestration keeps the handler when it is switched off, so that work still under way is ended.
func wireOrchestration(a *App) error {
	settings := workflow.Defaults
	if err := a.Config.Section("orchestration", &settings); err != nil {
		return err
	}
	if !settings.Enabled {
		a.Profiles.Off = append(a.Profiles.Off, "orchestration")
	}
	tools.Provide(a.Services, settings)
	a.Handlers[workflow.KindWorkflow] = workflows.Handler(a.Store, settings)
	a.Intake.AddAction(workflow.Action, workflows.Press)
	return settings.Check()
}
