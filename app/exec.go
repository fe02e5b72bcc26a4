package app

import (
	"fmt"
	"net/url"
	"strings"

	"remora/app/config"
	"remora/features/processes"
	"remora/features/processes/procs"
	"remora/internal/chat"
	"remora/tools"
	"remora/tools/exec"
)

func wireExec(a *App) error {
	table := procs.NewTable(a.Sandbox)
	a.onClose(table.Close)
	tools.Provide(a.Services, table)
	a.Eraser.Release = append(a.Eraser.Release, table.Forget)
	processes.Add(a.Intake, table, func(id chat.ID, text string) string { return a.Gate.Mask(id, text) })
	logins, err := gitLogins(a.Config)
	tools.Provide(a.Services, logins)
	for _, login := range logins {
		a.hide(strings.NewReplacer(login.Token, "[secret]").Replace)
	}
	return err
}

func gitLogins(cfg *config.Config) (logins []exec.Login, err error) {
	var entries []struct {
		URL      string   `toml:"url"`
		User     string   `toml:"user"`
		TokenEnv string   `toml:"token_env"`
		Chats    []string `toml:"chats"`
	}
	if err := cfg.Section("git", &entries); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if u, err := url.Parse(entry.URL); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
			return nil, fmt.Errorf("git: url %q does not start with https://", entry.URL)
		}
		token := config.Get(entry.TokenEnv)
		if token == "" {
			return nil, fmt.Errorf("git: token_env of %s must name a variable that is set", entry.URL)
		}
		logins = append(logins, exec.Login{URL: entry.URL, User: entry.User, Token: token, Chats: entry.Chats})
	}
	return logins, nil
}
