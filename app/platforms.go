package app

import (
	"context"
	"flag"

	"remora/adapters"
	"remora/adapters/slack"
	"remora/adapters/telegram"
	"remora/app/config"
)

// chatPlatforms are all but the console, which is always on.
var chatPlatforms = []adapters.Platform{
	telegram.Platform(),
	slack.Platform(),
}

func (a *App) host() adapters.Host {
	return adapters.Host{
		Store: a.Store, Log: a.Log, Mux: a.Mux, PublicURL: a.Config.PublicURL,
		Shared: a.Board, Alone: a.Alone, Pacing: a.Config.Pacing, PairingCode: a.Access.Code,
	}
}

// wirePlatforms returns a step for each platform, so that the doctor reports each one's fault.
func wirePlatforms() (steps []func(*App) error) {
	for _, platform := range chatPlatforms {
		steps = append(steps, func(a *App) error {
			adapter, err := platform.Open(a.Config.Source, a.host())
			if err == nil && adapter != nil {
				a.AddAdapter(adapter)
				a.addCheck(platform.Title, adapter.Check)
			}
			return err
		})
	}
	return steps
}

func platformCommands() (all []Command) {
	for _, platform := range chatPlatforms {
		for _, c := range platform.Commands {
			all = append(all, Command{c.Name, c.Usage, c.Does, func(ctx context.Context, args []string, _ Options) error {
				flags := flag.NewFlagSet(c.Name, flag.ContinueOnError)
				run := c.Define(flags)
				if _, err := parse(flags, args); err != nil {
					return err
				}
				cfg, err := config.Load()
				if err != nil {
					return err
				}
				return run(ctx, cfg.Source)
			}})
		}
	}
	return all
}
