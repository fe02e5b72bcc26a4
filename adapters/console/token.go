package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"remora/internal/filelock"
)

const (
	// TokenFile is in the data folder.
	TokenFile     = "console-token"
	shortestToken = 16
)

// Settings may give the token that admits the Owner.
type Settings struct {
	Token string `env:"REMORA_CONSOLE_TOKEN" group:"Console" help:"The console's token, at least 16 characters. Without it, one is made and printed at start-up."`
}

// OpenToken returns the operator's token, or else the data folder's. If there is none it makes one, which it saves only when serving.
func (s Settings) OpenToken(data string, serving bool) (string, error) {
	if s.Token != "" {
		if len(s.Token) < shortestToken {
			return "", fmt.Errorf("REMORA_CONSOLE_TOKEN must have at least %d characters; leave it out to have one made", shortestToken)
		}
		return s.Token, nil
	}
	if saved, err := readToken(data); len(saved) >= shortestToken {
		return saved, nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the console's token: %w", err)
	}
	token := strings.ToLower(rand.Text())
	if !serving {
		return token, nil
	}
	// Of several processes that start at once, the first decides.
	unlock, err := filelock.Take(context.Background(), filepath.Join(data, filelock.Folder, TokenFile))
	if err != nil {
		return "", fmt.Errorf("the console's token: %w", err)
	}
	defer unlock()
	if saved, _ := readToken(data); len(saved) >= shortestToken {
		return saved, nil
	}
	return token, os.WriteFile(filepath.Join(data, TokenFile), []byte(token+"\n"), 0o600)
}

// RunningToken returns the token of the bot that serves a data folder.
func (s Settings) RunningToken(data string) (string, error) {
	if s.Token != "" {
		return s.Token, nil
	}
	token, err := readToken(data)
	if err != nil {
		return "", fmt.Errorf("start the bot and run this in its folder, or set REMORA_CONSOLE_TOKEN: %w", err)
	}
	return token, nil
}

func readToken(data string) (string, error) {
	saved, err := os.ReadFile(filepath.Join(data, TokenFile))
	return strings.TrimSpace(string(saved)), err
}

// Announce prints how to open the console. It never prints the operator's own token.
func (s Settings) Announce(token, localURL, publicURL string) {
	address := cmp.Or(publicURL, localURL) + "/"
	if s.Token != "" {
		fmt.Printf("Console: %s (sign in with REMORA_CONSOLE_TOKEN)\n", address)
	} else {
		fmt.Printf("Console: %s?token=%s\n", address, token)
	}
	if local, err := url.Parse(localURL); err == nil && publicURL == "" {
		fmt.Printf("  On a server? Run this on your own computer first: ssh -L %s:%s USER@SERVER\n", local.Port(), local.Host)
	}
}
