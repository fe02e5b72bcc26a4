package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"remora/features/skills"
	"remora/tools"
)

func wireSkills(a *App) error {
	a.Skills = skills.New(a.Config.Data)
	a.Profiles.CheckSkill = a.Skills.Check
	a.Skills.NamedBy = func(name string) (profiles []string) {
		for _, p := range a.Profiles.All() {
			if slices.Contains(p.Skills, name) {
				profiles = append(profiles, p.Name)
			}
		}
		return profiles
	}
	guide := skills.Guide{Library: a.Skills, Log: a.Log}
	a.Agent.Skills = guide
	tools.Provide(a.Services, guide)
	tools.Provide(a.Services, a.Skills)
	a.whileServing(a.Skills.Watch)
	a.addCheck("Skills", func(context.Context) (string, error) {
		list, err := a.Skills.List()
		own := 0
		for _, skill := range list {
			if skill.Problem != "" {
				err = errors.Join(err, errors.New(skill.Problem))
			} else if !skill.Platform {
				own++
			}
		}
		return fmt.Sprintf("%d of your own, %d built in", own, len(list)-own), err
	})
	return nil
}
