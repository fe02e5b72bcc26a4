package app

import (
	"remora/features/processes"
	"remora/features/processes/procs"
	"remora/internal/setting"
	"remora/tools"
	"remora/tools/exec"
)

func wireExec(a *App) error {
	table := procs.NewTable(a.Sandbox)
	tools.Provide(a.Services, table)
	a.Add(processes.New(table, a.Store, a.Gate.Mask, a.Log))
	bundle, err := exec.New(setting.Read[exec.Settings](a.Config.Source))
	a.AddTools(bundle)
	return err
}
