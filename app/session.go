package app

import (
	"context"
	"errors"
	"flag"
	"net"
	"strings"

	"remora/adapters/console"
	"remora/app/config"
	"remora/features/api"
	"remora/internal/chat"
	"remora/internal/setting"
)

func manageSessions(ctx context.Context, args []string, _ Options) error {
	if len(args) == 0 || args[0] != "add" && args[0] != "list" && args[0] != "revoke" {
		return errors.New("session needs add NAME, list or revoke ID")
	}
	verb := args[0]
	flags := flag.NewFlagSet("session "+verb, flag.ContinueOnError)
	address := flags.String("url", "", "the running bot's `address` (default from REMORA_LISTEN)")
	asJSON := flags.Bool("json", false, "print JSON")
	var order api.SessionRequest
	var want []string
	var user, selectors string
	switch verb {
	case "add":
		want = []string{"a name, which cards show as who asks"}
		flags.StringVar(&order.Chat, "chat", string(console.Owner), "the `chat` whose files it works on and where it asks, such as telegram:123")
		flags.StringVar(&order.Profile, "profile", "", "the `name` of a profile that bounds it")
		flags.StringVar(&selectors, "tools", "", "tool `selectors` that bound it, with commas between")
		flags.StringVar(&user, "user", "", "the `person` whose role it has, such as slack:U456")
	case "revoke":
		want = []string{"a session's id"}
	}
	rest, err := parse(flags, args[1:], want...)
	if err != nil {
		return err
	}
	bot, err := operatorClient(*address)
	if err != nil {
		return err
	}
	switch verb {
	case "revoke":
		return bot.RevokeSession(ctx, rest[0])
	case "list":
		sessions, err := bot.Sessions(ctx)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(sessions)
		}
		return api.PrintSessions(sessions)
	}
	order.Name, order.User, order.Tools = rest[0], chat.UserID(user), setting.List(selectors)
	made, err := bot.CreateSession(ctx, order)
	if err != nil {
		return err
	} else if *asJSON {
		return printJSON(made)
	}
	made.PrintAddresses()
	return printJSON(made.MCPConfig())
}

func operatorClient(address string) (api.Client, error) {
	cfg, err := config.Load()
	if err != nil {
		return api.Client{}, err
	}
	token, err := setting.Read[console.Settings](cfg.Source).RunningToken(cfg.Data)
	if err != nil {
		return api.Client{}, err
	}
	if address == "" {
		listen, err := net.ResolveTCPAddr("tcp", cfg.Listen)
		if err != nil || listen.Port == 0 {
			return api.Client{}, errors.New("REMORA_LISTEN names no port, so give the bot's address with --url")
		}
		if listen.IP == nil {
			listen.IP = net.IPv4zero
		}
		address = localURL(listen)
	}
	return api.Client{URL: strings.TrimRight(address, "/"), Token: token}, nil
}
