package data

import (
	"cmp"
	"context"
	"path/filepath"

	"remora/approvals"
	"remora/tools"
)

type dashboardInput struct {
	Path  string `json:"path"`
	Title string `json:"title,omitempty" max:"200"`
	Tiles []tile `json:"tiles" min:"1" max:"12"`
}

func (s *service) createDashboardTool() *tools.Tool {
	return tools.New(tools.Spec[dashboardInput]{
		Name: "create_dashboard", Capability: capability, Risk: approvals.Low, Repeatable: true,
		Description: "Save a dashboard of numbers, charts and tables over SQL, and send it as a picture and an HTML file. " +
			"To repeat it, schedule a prompt that calls update_dashboard.",
		Run: func(ctx context.Context, env *tools.Env, in dashboardInput) (tools.Result, error) {
			base, err := dashboardBase(env, in.Path)
			if err != nil {
				return tools.Result{}, err
			}
			d := dashboard{Title: cmp.Or(in.Title, filepath.Base(base)), Tiles: in.Tiles}
			if err := s.saveDashboard(env, d, base); err != nil {
				return tools.Result{}, err
			}
			return s.render(ctx, env, d, base)
		},
	})
}
