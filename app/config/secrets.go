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

// Secrets returns the environment's tokens, keys and proxy passwords, longest first.
func Secrets() (secrets []string) {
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
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortestSecret })
}

// Masker returns what hides the Secrets in a text.
func Masker() *strings.Replacer {
	var pairs []string
	for _, secret := range Secrets() {
		pairs = append(pairs, secret, "[secret]")
	}
	return strings.NewReplacer(pairs...)
}
