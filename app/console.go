package app

import (
	"context"
	"maps"
	"slices"

	"remora/adapters/console"
	"remora/features/api"
	"remora/features/processes/panel"
	"remora/features/processes/procs"
	"remora/features/skills"
	"remora/internal/chat"
	"remora/internal/setting"
	"remora/runtime/engine"
	"remora/tools"
	"remora/tools/browser/chromium"
)

func wireConsole(a *App) error {
	settings, serving := setting.Read[console.Settings](a.Config.Source), a.URL != ""
	token, err := settings.OpenToken(a.Config.Data, serving)
	if err != nil {
		return err
	}
	a.Secrets.AddKeys(token)
	a.Access.Owners = append(slices.Clip(a.Access.Owners), console.Owner)
	page := console.New(token, a.host(), a.Workspaces, a.Secrets, func(ctx context.Context) (console.Setup, error) {
		owners, err := a.Access.AllOwners(ctx)
		return console.NewSetup(a.Models.Order, slices.Sorted(maps.Keys(a.Adapters)), owners, a.Access.Code()), err
	})
	a.AddAdapter(page)
	a.Add(engine.Feature{Tidy: func(ctx context.Context, id chat.ID) (bool, error) {
		return page.Expire(ctx, id, a.Cleaner.HistoryLife)
	}})
	panel.Add(page, tools.Service[*procs.Table](a.Services), tools.Service[*chromium.Pool](a.Services).PreviewServer)
	// The console's token guards the API's routes for the operator.
	a.Add(api.New(
		api.Settings{Operator: console.Owner, Mode: a.Config.Mode, PublicURL: a.Config.PublicURL}, a.Engine, page.Handle,
		api.Skills[skills.Skill]{Library: a.Skills, MostBytes: skills.MostBytes, ErrUnknown: skills.ErrUnknown, ErrInvalid: skills.ErrInvalid, ErrInUse: skills.ErrInUse},
	))
	if serving {
		settings.Announce(token, a.URL, a.Config.PublicURL)
	}
	return nil
}
