package app

import (
	"fmt"
	"maps"
	"slices"

	"remora/features/pools"
	"remora/runtime/engine"
	"remora/tools"
)

func wirePools(a *App) error {
	set := &pools.Set{Store: a.Store, Data: a.Config.Data, Quota: a.Workspaces.Limits.Quota}
	tools.Provide(a.Services, set)
	a.Add(engine.Feature{ForgetShared: pools.ForgetPosts})
	if err := a.Config.Section("pools", &set.Pools); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(set.Pools)) {
		if err := set.Pools[name].Check(name, a.Profiles); err != nil {
			return fmt.Errorf("pools.%s: %w", name, err)
		}
	}
	return nil
}
