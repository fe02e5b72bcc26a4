package app

import (
	"errors"
	"fmt"

	"remora/adapters/telegram"
	"remora/internal/config"
)

const telegramWebhook = "/telegram/webhook"

func wireTelegram(a *App) error {
	options := telegram.Options{Token: config.Get("TELEGRAM_BOT_TOKEN"), Pacing: a.Config.Pacing, Log: a.Log}
	if options.Token == "" {
		return nil
	}
	var webhook bool
	var errs [3]error
	options.URL, errs[0] = config.URL("TELEGRAM_API_URL", "")
	options.Local, errs[1] = config.Switch("TELEGRAM_API_LOCAL", false)
	webhook, errs[2] = config.Switch("TELEGRAM_WEBHOOK", false)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	if webhook {
		if a.Config.PublicURL == "" {
			return errors.New("TELEGRAM_WEBHOOK needs REMORA_PUBLIC_URL, the HTTPS address at which Telegram can reach this bot")
		}
		options.Webhook = a.Config.PublicURL + telegramWebhook
	}
	options.OnReady = func(username string) {
		if a.PairingCode == "" {
			fmt.Printf("Telegram: https://t.me/%s\n", username)
		} else {
			fmt.Printf("Telegram: open https://t.me/%s?start=%s to become the owner\n", username, a.PairingCode)
		}
	}
	adapter, err := telegram.New(options)
	if err != nil {
		return err
	}
	if webhook {
		a.Mux.Handle("POST "+telegramWebhook, adapter)
	}
	a.AddAdapter(adapter)
	a.addCheck("Telegram", adapter.Check)
	return nil
}
