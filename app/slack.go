package app

import (
	"remora/adapters/slack"
	"remora/app/config"
)

func wireSlack(a *App) error {
	options := slack.Options{
		BotToken: config.Get("SLACK_BOT_TOKEN"), AppToken: config.Get("SLACK_APP_TOKEN"), SigningSecret: config.Get("SLACK_SIGNING_SECRET"),
		Pacing: a.Config.Pacing, Alone: a.Alone, Board: a.Board, Mux: a.Mux, Store: a.Store, Log: a.Log,
	}
	if options.BotToken+options.AppToken+options.SigningSecret == "" {
		return nil
	}
	var err error
	if options.APIURL, err = config.URL("SLACK_API_URL", ""); err != nil {
		return err
	}
	adapter, err := slack.New(options)
	if err != nil {
		return err
	}
	a.AddAdapter(adapter)
	a.addCheck("Slack", adapter.Check)
	return nil
}
