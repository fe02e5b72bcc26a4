package app

import (
	"fmt"
	"slices"
	"strings"

	"remora/approvals/profile"
	"remora/tools"
)

// loadProfiles comes before the features, which may look profiles up.
func loadProfiles(a *App) error {
	a.Profiles.CheckTools, a.Profiles.CheckModel = a.checkProfileTools, a.Providers.CheckName
	return a.Config.Section("profiles", &a.Profiles.Defined)
}

// checkProfiles comes after the features, which supply the models and skills.
func checkProfiles(a *App) error {
	for _, p := range a.Profiles.All() {
		if err := a.Profiles.Check(p); err != nil {
			return fmt.Errorf("profiles.%s: %w", p.Name, err)
		}
	}
	return nil
}

func (a *App) checkProfileTools(p profile.Profile) error {
	if err := a.Catalog.CheckSelectors(p.Tools); err != nil || p.FS.IsZero() {
		return err
	}
	var names []string
	for _, tool := range slices.DeleteFunc(a.Catalog.Tools().Select(p.Tools), func(t *tools.Tool) bool { return !t.RunsCode }) {
		names = append(names, tool.Name)
	}
	if len(names) > 0 {
		return fmt.Errorf("its fs rules would not hold for %s, whose commands reach the whole workspace; leave those tools out, or drop the rules", strings.Join(names, ", "))
	}
	return nil
}
