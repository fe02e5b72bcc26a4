package config

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"remora/internal/secrets"
	"remora/internal/setting"
)

var secretName = regexp.MustCompile(`(TOKEN|KEY|SECRET|PASSWORD|API_HASH)$`)

// shortestSecret keeps placeholder keys, such as "ollama", from being masked wherever the word occurs.
const shortestSecret = 8

// Secrets returns the environment's tokens, keys and proxy passwords, longest first.
func Secrets() (found []string) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if secretName.MatchString(name) {
			found = append(found, setting.Get(name), url.QueryEscape(setting.Get(name)))
		} else if u, err := url.Parse(setting.Get(name)); err == nil && u.User != nil {
			password, _ := u.User.Password()
			found = append(found, password)
		}
	}
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	return slices.DeleteFunc(found, func(secret string) bool { return len(secret) < shortestSecret })
}

// Masker returns what hides the Secrets in a text.
func Masker() *strings.Replacer {
	return secrets.Replacer(Secrets())
}
