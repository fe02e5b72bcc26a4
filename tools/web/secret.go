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
	Value string   `toml:"-"`
}

func usableSecrets(env *tools.Env) []Secret {
	all := slices.Clone(tools.Service[Settings](env.Services).Secrets)
	return slices.DeleteFunc(all, func(s Secret) bool { return !env.ListedIn(s.Chats) })
}

// secretNames is the capability's briefing.
func secretNames(_ context.Context, env *tools.Env) (note string) {
	for _, s := range usableSecrets(env) {
		note += fmt.Sprintf("[http_request fills in {{%s}} for %s]", s.Name, s.Host)
	}
	return note
}

var placeholder = regexp.MustCompile(`\{\{\w+\}\}`)

// filler puts secrets into one request, and takes them out of its answer.
type filler struct {
	allowed, used []Secret
	host          string
	err           error
}

func newFiller(env *tools.Env, to *url.URL) *filler {
	origin := strings.TrimPrefix(to.Scheme+"://"+to.Host, "https://")
	return &filler{host: origin, allowed: slices.DeleteFunc(usableSecrets(env), func(s Secret) bool {
		return !strings.EqualFold(strings.TrimPrefix(s.Host, "https://"), origin)
	})}
}

func (f *filler) fill(text string, escape func(string) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(written string) string {
		i := slices.IndexFunc(f.allowed, func(s Secret) bool { return "{{"+s.Name+"}}" == written })
		if i < 0 {
			f.err = fmt.Errorf("this chat has no secret %s for %s; the operator can add one under [[http_secrets]] in remora.toml", written, f.host)
			return ""
		}
		f.used = append(f.used, f.allowed[i])
		return escape(f.allowed[i].Value)
	})
}

func (f *filler) mask(text string) string {
	for _, s := range f.used {
		name := "{{" + s.Name + "}}"
		text = strings.NewReplacer(s.Value, name, url.QueryEscape(s.Value), name, strings.ReplaceAll(s.Value, "/", `\/`), name).Replace(text)
	}
	return text
}
