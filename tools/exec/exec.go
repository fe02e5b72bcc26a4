// Package exec holds the tools that run commands and code in the sandbox.
// Other packages use its exported functions to judge and run a command as these tools do.
package exec

import (
	"fmt"
	"strings"

	"remora/internal/setting"
	"remora/tools"
)

func init() {
	tools.RegisterCapability(tools.Capability{Name: "exec", Brief: briefSecrets, Summary: "run Python or Node.js, servers, syntax checks, git"})
}

// Settings are the logins for git_push.
type Settings struct {
	Git []Login `toml:"git"`
}

// Login lets the listed chats push to the repositories at or under URL.
type Login struct {
	URL  string `toml:"url"`
	User string `toml:"user"`
	// TokenEnv names the variable that holds the token.
	TokenEnv string   `toml:"token_env"`
	Chats    []string `toml:"chats"`

	token string
}

// New returns git_push. The other tools need no settings, and register themselves.
func New(settings Settings) (bundle tools.Bundle, err error) {
	var logins []Login
	for _, login := range settings.Git {
		if webURL(login.URL) == nil {
			return bundle, fmt.Errorf("git: url %q does not start with https://", login.URL)
		}
		login.token = setting.Get(login.TokenEnv)
		if login.token == "" {
			return bundle, fmt.Errorf("git: token_env of %s must name a variable that is set", login.URL)
		}
		logins = append(logins, login)
		bundle.Masks = append(bundle.Masks, strings.NewReplacer(login.token, "[secret]").Replace)
	}
	bundle.Tools = []*tools.Tool{gitPush(logins)}
	return bundle, nil
}
