package app

import (
	"remora/features/pools"
	"remora/internal/setting"
	"remora/tools/vfs"
)

func wirePools(a *App) error {
	set, err := pools.New(setting.Read[pools.Settings](a.Config.Source), a.Store, a.Profiles, a.Config.Data, a.Workspaces.Limits.Quota)
	if err != nil {
		return err
	}
	a.Add(set.Feature())
	a.AddTools(vfs.New(set))
	return nil
}
