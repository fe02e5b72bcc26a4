package app

import "remora/features/skills"

func wireSkills(a *App) error {
	s := skills.New(a.Config.Data, a.Profiles, a.Catalog, a.Log)
	a.Add(s.Feature())
	a.Skills, a.Profiles.CheckSkill = s.Library, s.Library.Check
	return nil
}
