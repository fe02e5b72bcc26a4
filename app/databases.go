package app

import (
	"remora/internal/setting"
	"remora/tools"
	"remora/tools/browser/chromium"
	"remora/tools/data"
	"remora/tools/data/kernel"
)

func wireDatabases(a *App) error {
	kernels := &kernel.Pool{Sandbox: a.Sandbox}
	tools.Provide(a.Services, kernels)
	bundle, err := data.New(setting.Read[data.Settings](a.Config.Source), a.Sandbox, kernels, tools.Service[*chromium.Pool](a.Services))
	a.AddTools(bundle)
	return err
}
