package app

import (
	"context"

	"remora/features/mcp"
	"remora/tools"
	"remora/tools/introspection"
)

func wireIntrospection(a *App) error {
	a.Layout = func(context.Context) (string, []string, error) { return "bbolt", []string{"this process"}, nil }
	// The cluster replaces Layout after this.
	layout := func(ctx context.Context) (string, []string, error) { return a.Layout(ctx) }
	a.AddTools(introspection.New(Version(), a.Profiles, a.Adapters, layout, a.Billing.Left, tools.Service[*mcp.Apps](a.Services).Brief))
	return nil
}
