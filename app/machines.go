package app

import (
	"remora/features/remote"
	"remora/internal/setting"
)

func wireMachines(a *App) error {
	feature, err := remote.New(setting.Read[remote.Settings](a.Config.Source), a.Skills, a.Store, a.Log)
	a.Add(feature)
	return err
}
