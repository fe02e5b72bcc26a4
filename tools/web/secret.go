package web

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"remora/tools"
)

// Secret is a credential of the operator's that http_request sends to one host.
type Secret struct {
	// Name is the variable that holds it, and what the model writes in braces.
	Name string `toml:"name"`
	// Host is reached over HTTPS. Written as http://host:port, it is reached without.
	Host string `toml:"host"`
	// Chats may use it: "telegram:123".
	Chats []string `toml:"chats"`

	value string
}

func (s *service) usableSecrets(env *tools.Env) []Secret {
	return slices.DeleteFunc(slices.Clone(s.secrets), func(secret Secret) bool { return !env.ListedIn(secret.Chats) })
}

// secretNames tells the model which secrets the chat may use.
func (s *service) secretNames(_ context.Context, env *tools.Env) (note string) {
	for _, secret := range s.usableSecrets(env) {
		note += fmt.Sprintf("[http_request fills in {{%s}} for %s]", secret.Name, secret.Host)
	}
	return note
}

var placeholder = regexp.MustCompile(`\{\{\w+\}\}`)

// secretFiller puts secrets into one request, and takes them out of its answer.
type secretFiller struct {
	allowed, used []Secret
	host          string
	err           error
}

func newFiller(usable []Secret, to *url.URL) *secretFiller {
	origin := strings.TrimPrefix(to.Scheme+"://"+to.Host, "https://")
	return &secretFiller{host: origin, allowed: slices.DeleteFunc(usable, func(s Secret) bool {
		return !strings.EqualFold(strings.TrimPrefix(s.Host, "https://"), origin)
	})}
}

func (f *secretFiller) fill(text string, escape func(string) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(written string) string {
		i := slices.IndexFunc(f.allowed, func(s Secret) bool { return "{{"+s.Name+"}}" == written })
		if i < 0 {
			f.err = fmt.Errorf("this chat has no secret %s for %s; the operator can add one under [[http_secrets]] in remora.toml", written, f.host)
			return ""
		}
		f.used = append(f.used, f.allowed[i])
		return escape(f.allowed[i].value)
	})
}

func (f *secretFiller) mask(text string) string {
	for _, s := range f.used {
		name := "{{" + s.Name + "}}"
		text = strings.NewReplacer(s.value, name, url.QueryEscape(s.value), name, strings.ReplaceAll(s.value, "/", `\/`), name).Replace(text)
	}
	return text
}
