package config

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

var secretName = regexp.MustCompile(`(TOKEN|KEY|SECRET|PASSWORD|API_HASH)$`)

// shortestSecret keeps placeholder keys, such as "ollama", from being masked wherever the word occurs.
const shortestSecret = 8

// Masker returns what hides the environment's tokens, keys and proxy passwords in a text.
func Masker() *strings.Replacer {
	var secrets []string
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if secretName.MatchString(name) {
			secrets = append(secrets, Get(name), url.QueryEscape(Get(name)))
		} else if u, err := url.Parse(Get(name)); err == nil && u.User != nil {
			password, _ := u.User.Password()
			secrets = append(secrets, password)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, "[secret]")
		}
	}
	return strings.NewReplacer(pairs...)
}
