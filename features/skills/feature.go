// Package skills keeps SKILL.md folders, in the Agent Skills format, and brings them to the model
// through the prompt and activate_skill. The operator's are under the data folder, and the built-in ones in the binary.
package skills

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"remora/approvals/profile"
	"remora/internal/doctor"
	"remora/runtime/agent"
	"remora/runtime/engine"
	"remora/tools"
)

// Skills offers a Library's skills to the model.
type Skills struct {
	Library *Library
	catalog *tools.Catalog
	log     *slog.Logger
}

// New returns the skills under a data folder. The catalog tells it which skills are the guides to a capability.
func New(data string, profiles *profile.Set, catalog *tools.Catalog, log *slog.Logger) *Skills {
	return &Skills{NewLibrary(data, profiles), catalog, log}
}

// Feature returns what skills add to the bot.
func (s *Skills) Feature() engine.Feature {
	return engine.Feature{
		Bundle: tools.Bundle{Tools: []*tools.Tool{s.activateSkill()}, Checks: []doctor.Check{{Name: "Skills", Run: s.check}}},
		// A conversation's record holds the hook's name, so it must not change.
		Prompts: []agent.PromptHook{{Name: "skills", System: s.systemPrompt, Brief: s.brief, Offers: offers}},
		Serve:   s.Library.Watch,
	}
}

func (s *Skills) check(context.Context) (string, error) {
	list, err := s.Library.List()
	own := 0
	for _, skill := range list {
		if skill.Problem != "" {
			err = errors.Join(err, errors.New(skill.Problem))
		} else if !skill.Platform {
			own++
		}
	}
	return fmt.Sprintf("%d of your own, %d built in", own, len(list)-own), err
}
