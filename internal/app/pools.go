package app

import (
	"fmt"
	"maps"
	"slices"

	"remora/internal/app/core"
	"remora/internal/pool"
	"remora/store"
	"remora/tools"
)

func wirePools(a *App) error {
	pools := &pool.Set{Store: a.Store, Data: a.Config.Data, Quota: a.Workspaces.Limits.Quota}
	tools.Provide(a.Services, pools)
	a.Add(core.Feature{ForgetShared: store.ForgetPosts})
	if err := a.Config.Section("pools", &pools.Pools); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(pools.Pools)) {
		if err := pools.Pools[name].Check(name, a.Profiles); err != nil {
			return fmt.Errorf("pools.%s: %w", name, err)
		}
	}
	return nil
}
