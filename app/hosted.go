package app

import (
	"errors"

	"remora/features/generation"
	"remora/features/speech"
	"remora/features/studio"
	"remora/features/vision"
	"remora/internal/setting"
)

// wireHosted connects generation, speech and vision.
func wireHosted(a *App) error {
	generating, err := generation.New(setting.Read[generation.Settings](a.Config.Source), a.Providers, a.Guard, studio.Choices, a.Store, a.Profiles, a.Children, a.Log)
	listening, speechErr := speech.New(setting.Read[speech.Settings](a.Config.Source), a.Providers, a.Sandbox, a.Billing, studio.Choices)
	a.Add(generating, listening, vision.New(a.Models, a.Billing, a.Guard))
	return errors.Join(err, speechErr)
}
