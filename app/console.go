package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remora/adapters/console"
	"remora/app/config"
	"remora/internal/chat"
	"remora/internal/filelock"
	"remora/internal/programs"
)

const (
	consoleTokenSetting  = "REMORA_CONSOLE_TOKEN"
	consoleTokenFile     = "console-token"
	shortestConsoleToken = 16
)

func wireConsole(a *App) error {
	token, err := a.consoleToken()
	if err != nil {
		return err
	}
	a.Secrets.AddKeys(token)
	a.Access.Owners = append(slices.Clip(a.Access.Owners), console.Owner)
	page := console.New(console.Options{
		Mux: a.Mux, Store: a.Store, Workspaces: a.Workspaces, Log: a.Log, Token: token, PublicURL: a.Config.PublicURL,
		Setup: a.describeSetup, Board: a.Board, Secrets: a.Secrets,
	})
	a.AddAdapter(page)
	a.Cleaner.Also = append(a.Cleaner.Also, func(ctx context.Context, id chat.ID) (bool, error) {
		return page.Expire(ctx, id, a.Cleaner.HistoryLife)
	})
	if a.URL != "" {
		a.announceConsole(token)
	}
	return nil
}

// describeSetup is asked while serving, when every platform has been wired.
func (a *App) describeSetup(ctx context.Context) (console.Setup, error) {
	setup := console.Setup{Models: a.Models.Order, Platforms: slices.Sorted(maps.Keys(a.Adapters))}
	for _, need := range programs.Needs() {
		if !need.Present() && !slices.Contains(setup.Install, need.Command) {
			setup.Install = append(setup.Install, need.Command)
		}
	}
	owners, err := a.Access.AllOwners(ctx)
	if !slices.ContainsFunc(owners, func(u chat.User) bool { return u.ID != console.Owner }) {
		setup.PairingCode = a.Access.Code()
	}
	return setup, err
}

// consoleToken returns the operator's token, or else one that is kept in the data folder.
func (a *App) consoleToken() (string, error) {
	if token := config.Get(consoleTokenSetting); token != "" {
		if len(token) < shortestConsoleToken {
			return "", fmt.Errorf("%s must have at least %d characters; leave it out to have one made", consoleTokenSetting, shortestConsoleToken)
		}
		return token, nil
	}
	path := filepath.Join(a.Config.Data, consoleTokenFile)
	saved, err := os.ReadFile(path)
	if token := strings.TrimSpace(string(saved)); len(token) >= shortestConsoleToken {
		return token, nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the console's token: %w", err)
	}
	token := strings.ToLower(rand.Text())
	if a.URL == "" {
		return token, nil // A check serves nobody, and writes nothing.
	}
	// Of several processes that start at once, the first decides.
	unlock, err := filelock.Take(context.Background(), filepath.Join(a.Config.Data, filelock.Folder, consoleTokenFile))
	if err != nil {
		return "", fmt.Errorf("the console's token: %w", err)
	}
	defer unlock()
	if again, _ := os.ReadFile(path); len(strings.TrimSpace(string(again))) >= shortestConsoleToken {
		return strings.TrimSpace(string(again)), nil
	}
	return token, os.WriteFile(path, []byte(token+"\n"), 0o600)
}

func (a *App) announceConsole(token string) {
	address := cmp.Or(a.Config.PublicURL, a.URL) + "/"
	if config.Get(consoleTokenSetting) != "" {
		fmt.Printf("Console: %s (sign in with %s)\n", address, consoleTokenSetting)
	} else {
		fmt.Printf("Console: %s?token=%s\n", address, token)
	}
	if local, err := url.Parse(a.URL); err == nil && a.Config.PublicURL == "" {
		fmt.Printf("  On a server? Run this on your own computer first: ssh -L %s:%s USER@SERVER\n", local.Port(), local.Host)
	}
}
