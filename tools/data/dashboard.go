package data

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"remora/approvals/sqltext"
	"remora/tools"
)

const specEnding = ".dashboard.json"

// dashboard is the saved spec.
type dashboard struct {
	Version int    `json:"version"`
	Title   string `json:"title"`
	Tiles   []tile `json:"tiles"`
}

type tile struct {
	Type  string `json:"type" enum:"number,table,bar,line,area,scatter,pie,doughnut"`
	Title string `json:"title" max:"200"`
	ID    string `json:"integration_id"`
	SQL   string `json:"sql" jsonschema:"one read; a chart's first column gives its labels"`
}

// dashboardBase returns a dashboard's path without any of its files' endings.
func dashboardBase(env *tools.Env, path string) (string, error) {
	for _, ending := range []string{".json", ".html", ".png", ".dashboard"} {
		path = strings.TrimSuffix(path, ending)
	}
	return env.Workspace.Resolve(path)
}

func loadDashboard(env *tools.Env, path string) (base string, d dashboard, err error) {
	if base, err = dashboardBase(env, path); err != nil {
		return "", d, err
	}
	file, err := env.Workspace.Open(base + specEnding)
	if err != nil {
		return "", d, err
	}
	defer file.Close()
	if err := json.NewDecoder(io.LimitReader(file, 1<<20)).Decode(&d); err != nil || d.Version != 1 {
		return "", d, fmt.Errorf("%s is not a dashboard that this version reads; make it again with create_dashboard", base+specEnding)
	}
	return base, d, nil
}

// saveDashboard checks and writes the spec.
func (s *service) saveDashboard(env *tools.Env, d dashboard, base string) error {
	for i, t := range d.Tiles {
		if reason := sqltext.Check(t.SQL, s.dialect(env, target{ID: t.ID})); !reason.IsZero() {
			return fmt.Errorf("tile %d must be one read: %w", i+1, reason)
		}
	}
	d.Version = 1
	spec, err := json.MarshalIndent(d, "", "  ")
	return cmp.Or(err, env.Workspace.Write(base+specEnding, spec))
}
