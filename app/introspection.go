package app

import (
	"context"
	"maps"
	"slices"

	"remora/tools"
	"remora/tools/introspection"
)

func wireIntrospection(a *App) error {
	a.Layout = func(context.Context) (string, []string, error) { return "bbolt", []string{"this process"}, nil }
	tools.Provide(a.Services, &introspection.Runner{
		Version: Version(), BudgetLeft: a.Billing.Left,
		Topology: func(ctx context.Context) (t introspection.Topology, err error) {
			t.Adapters = slices.AppendSeq([]string{}, maps.Keys(a.Adapters))
			slices.Sort(t.Adapters)
			t.Store, t.Workers, err = a.Layout(ctx)
			return t, err
		},
	})
	return nil
}
