package app

import (
	"context"
	"maps"
	"runtime/debug"
	"slices"

	"remora/tools"
	"remora/tools/introspection"
)

// version is set by `make dist`.
var version string

// Version is the release's name or, in any other build, what Go recorded of it.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func wireIntrospection(a *App) error {
	a.Layout = func(context.Context) (string, []string, error) { return "bbolt", []string{"this process"}, nil }
	tools.Provide(a.Services, &introspection.Runner{
		Version: Version(), BudgetLeft: a.Money.Left,
		Topology: func(ctx context.Context) (t introspection.Topology, err error) {
			t.Adapters = slices.AppendSeq([]string{}, maps.Keys(a.Adapters))
			slices.Sort(t.Adapters)
			t.Store, t.Workers, err = a.Layout(ctx)
			return t, err
		},
	})
	return nil
}
