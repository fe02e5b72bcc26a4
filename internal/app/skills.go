package app

import (
	"context"
	"errors"
	"fmt"

	"remora/internal/skills"
)

func wireSkills(a *App) error {
	a.Skills = skills.New(a.Config.Data)
	a.whileServing(a.Skills.Watch)
	a.addCheck("skills", func(context.Context) (string, error) {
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
