package app

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"

	"remora/adapters/telegram"
	"remora/app/config"
)

const telegramWebhook = "/telegram/webhook"

func wireTelegram(a *App) error {
	options := telegram.Options{Token: config.Get("TELEGRAM_BOT_TOKEN"), Pacing: a.Config.Pacing, Alone: a.Alone, Board: a.Board, Log: a.Log}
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
		if code := a.Access.Code(); code == "" {
			fmt.Printf("Telegram: https://t.me/%s\n", username)
		} else {
			fmt.Printf("Telegram: open https://t.me/%s?start=%s to become the owner\n", username, code)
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

// telegramLogOut guides the move of a bot from one Bot API server to another.
func telegramLogOut(ctx context.Context, args []string, _ Options) error {
	flags := flag.NewFlagSet("telegram-logout", flag.ContinueOnError)
	from := flags.String("from", "", "the self-hosted server to leave, instead of Telegram's own")
	yes := flags.Bool("yes", false, "do not ask first")
	if _, err := parse(flags, args); err != nil {
		return err
	}
	if _, err := config.Load(); err != nil {
		return err
	}
	token := config.Get("TELEGRAM_BOT_TOKEN")
	if token == "" {
		return errors.New("TELEGRAM_BOT_TOKEN is not set")
	}
	adapter, err := telegram.New(telegram.Options{Token: token, URL: strings.TrimRight(*from, "/")})
	if err != nil {
		return err
	}
	if !*yes {
		fmt.Printf("This logs the bot out of %s, so that another Bot API server can take it over.\n", cmp.Or(*from, "Telegram's own server"))
		fmt.Print("Stop Remora first. Telegram's own server takes a bot back only after ten minutes.\nGo on? [y/N] ")
		var answer string
		_, _ = fmt.Scanln(&answer)
		if !strings.HasPrefix(strings.ToLower(answer), "y") {
			return errors.New("nothing was changed")
		}
	}
	if err := adapter.LogOut(ctx); err != nil {
		return fmt.Errorf("the bot was not logged out: %w", err)
	}
	fmt.Println("Logged out. Set TELEGRAM_API_URL to the new server (or unset it for Telegram's own), and start Remora.")
	return nil
}
