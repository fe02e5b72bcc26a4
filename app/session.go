package app

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"remora/adapters/console"
	"remora/app/config"
	"remora/features/api"
	"remora/internal/chat"
)

func manageSessions(ctx context.Context, args []string, _ Options) error {
	if len(args) == 0 || args[0] != "add" && args[0] != "list" && args[0] != "revoke" {
		return errors.New("session needs add NAME, list or revoke ID")
	}
	verb := args[0]
	flags := flag.NewFlagSet("session "+verb, flag.ContinueOnError)
	address := flags.String("url", "", "the running bot's `address` (default from REMORA_LISTEN)")
	asJSON := flags.Bool("json", false, "print JSON")
	var order api.Order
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
		}
		return printSessions(sessions, *asJSON)
	}
	order.Name, order.User, order.Tools = rest[0], chat.UserID(user), commaList(selectors)
	made, err := bot.CreateSession(ctx, order)
	if err != nil {
		return err
	}
	return printNewSession(made, *asJSON)
}

func operatorClient(address string) (api.Client, error) {
	cfg, err := config.Load()
	if err != nil {
		return api.Client{}, err
	}
	token := config.Get(consoleTokenSetting)
	if token == "" {
		saved, err := os.ReadFile(filepath.Join(cfg.Data, consoleTokenFile))
		if err != nil {
			return api.Client{}, fmt.Errorf("start the bot and run this in its folder, or set %s: %w", consoleTokenSetting, err)
		}
		token = strings.TrimSpace(string(saved))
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

func printSessions(sessions []api.Session, asJSON bool) error {
	if asJSON {
		return printJSON(sessions)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tNAME\tCHAT\tPROFILE\tTOOLS\tMADE")
	for _, s := range sessions {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			s.ID, s.Name, s.Chat, cmp.Or(s.Profile, "-"), cmp.Or(strings.Join(s.Tools, ","), "-"), s.Created.Format(time.DateOnly))
	}
	return table.Flush()
}

func printNewSession(s api.Session, asJSON bool) error {
	if asJSON {
		return printJSON(s)
	}
	fmt.Printf("Session %s asks in %s. Its token is shown only now.\n\n", s.ID, s.Chat)
	fmt.Printf("  MCP:     %s/mcp\n  Toolkit: %[1]s/toolkit/tools\n  Header:  Authorization: Bearer %s\n\n", s.URL, s.Token)
	fmt.Println("For a program that starts its MCP servers itself:")
	type launch struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env"`
	}
	self, _ := os.Executable()
	return printJSON(map[string]map[string]launch{"mcpServers": {"remora": {
		cmp.Or(self, "remora"), []string{"mcp", "--session", s.URL}, map[string]string{sessionTokenSetting: s.Token},
	}}})
}
