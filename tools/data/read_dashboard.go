package data

import (
	"context"
	"fmt"

	"remora/tools"
)

func init() {
	tools.Register(tools.Spec[pathInput]{
		Name: "read_dashboard", Capability: capability, Repeatable: true,
		Description: "Show a saved dashboard's tiles and their queries.",
		Run: func(_ context.Context, env *tools.Env, in pathInput) (tools.Result, error) {
			_, d, err := loadDashboard(env, in.Path)
			result := tools.Textf("%s, %d tiles", d.Title, len(d.Tiles))
			for i, t := range d.Tiles {
				result.Text += fmt.Sprintf("\n%d. %s (%s, on %s): %s", i+1, t.Title, t.Type, t.ID, t.SQL)
			}
			return result, err
		},
	})
}
