package app

import (
	"cmp"

	"remora/internal/setting"
	chatcommands "remora/runtime/commands"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/runtime/model/brave"
	"remora/runtime/model/compatible"
	"remora/runtime/model/fal"
	"remora/runtime/model/gemini"
	"remora/runtime/model/openai"
	"remora/runtime/model/pollinations"
	"remora/runtime/model/replicate"
	"remora/runtime/model/searxng"
	"remora/runtime/model/tavily"
	"remora/tools"
)

// providers is the table of providers. For each job, the first that is on is the default.
func providers(s *setting.Source) model.Providers {
	return model.Providers{
		tavily.New(setting.Read[tavily.Settings](s)),
		brave.New(setting.Read[brave.Settings](s)),
		searxng.New(setting.Read[searxng.Settings](s)),
		gemini.New(setting.Read[gemini.Settings](s)),
		openai.New(setting.Read[openai.Settings](s)),
		compatible.New(setting.Read[compatible.Settings](s)),
		fal.New(setting.Read[fal.Settings](s)),
		replicate.New(setting.Read[replicate.Settings](s)),
		pollinations.New(setting.Read[pollinations.Settings](s)),
	}
}

// modelTopics are what `remora setup` asks about models.
func modelTopics() []setting.Topic { return providers(&setting.Source{}).Topics() }

// connectModels reads the providers' settings, and builds the engine's router.
func (a *App) connectModels(parts *engine.Parts) (err error) {
	settings := setting.Read[model.Settings](a.Config.Source)
	a.Providers = providers(a.Config.Source)
	parts.Models, err = model.NewRouter(settings, a.Providers)
	return cmp.Or(a.Config.Err(), err)
}

func wireModels(a *App) error {
	a.Inbox.Add(chatcommands.Model(a.Models, a.Profiles, a.Models.Others...))
	a.AddTools(tools.Bundle{Checks: a.Providers.Checks(a.Models)})
	return nil
}
