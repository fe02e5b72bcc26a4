package data

import (
	"context"

	"remora/approvals"
	"remora/tools"
)

type updateInput struct {
	Path    string `json:"path"`
	Tiles   []tile `json:"tiles,omitempty" jsonschema:"these replace all the tiles" max:"12"`
	Refresh bool   `json:"refresh,omitempty" default:"true" jsonschema:"run the queries again and send the result"`
}

func (s *service) updateDashboardTool() *tools.Tool {
	return tools.New(tools.Spec[updateInput]{
		Name: "update_dashboard", Capability: capability, Risk: approvals.Low, Repeatable: true,
		Description: "Refresh a saved dashboard, or change its tiles.",
		Run:         s.updateDashboard,
	})
}

func (s *service) updateDashboard(ctx context.Context, env *tools.Env, in updateInput) (tools.Result, error) {
	base, d, err := loadDashboard(env, in.Path)
	if err == nil && len(in.Tiles) > 0 {
		d.Tiles = in.Tiles
		err = s.saveDashboard(env, d, base)
	}
	if err != nil || !in.Refresh {
		return tools.Textf("%s has %d tiles. It was not refreshed.", base+dashboardExtension, len(d.Tiles)), err
	}
	return s.render(ctx, env, d, base)
}
