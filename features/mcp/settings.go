package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Settings is a server's table in remora.toml. In Command, Args, Env, URL and
// Headers, ${NAME} stands for a variable of the bot's.
type Settings struct {
	Description string   `toml:"description"`
	Chats       []string `toml:"chats"`
	// Timeout and Idle are in seconds.
	Timeout float64 `toml:"timeout"`
	Idle    float64 `toml:"idle"`

	Command string            `toml:"command"`
	Args    []string          `toml:"args"`
	Env     map[string]string `toml:"env"`
	Dir     string            `toml:"dir"`

	URL     string            `toml:"url"`
	Headers map[string]string `toml:"headers"`
}

// shortestSecret keeps a value such as "true" from being hidden wherever the word occurs.
const shortestSecret = 8

// NewServer checks a server's settings, and starts nothing. Relative paths begin at base.
func NewServer(name string, s Settings, base string, variable func(string) string) (*Server, error) {
	switch {
	case !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(name):
		return nil, errors.New("a server's name has up to 64 letters, digits, _ and -")
	case (s.Command == "") == (s.URL == ""):
		return nil, errors.New("give either command or url")
	case s.URL != "" && (len(s.Args)+len(s.Env) > 0 || s.Dir != ""):
		return nil, errors.New("args, env and dir go with command; a server at a url takes headers")
	case s.Command != "" && len(s.Headers) > 0:
		return nil, errors.New("headers go with url; a command takes env")
	case s.Timeout < 0 || s.Idle < 0:
		return nil, errors.New("timeout and idle are positive numbers of seconds")
	}
	f := filler{variable: variable}
	s.Command, s.URL, s.Env, s.Headers = f.fill(s.Command), f.fill(s.URL), f.fillAll(s.Env), f.fillAll(s.Headers)
	s.Args = slices.Clone(s.Args)
	for i, arg := range s.Args {
		s.Args[i] = f.fill(arg)
		if flag, value, joined := strings.Cut(s.Args[i], "="); joined {
			f.noteNamed(flag, value)
		} else if i > 0 && strings.HasPrefix(s.Args[i-1], "-") && !strings.Contains(s.Args[i-1], "=") {
			f.noteNamed(s.Args[i-1], s.Args[i])
		}
	}
	if s.URL != "" && f.unset == nil {
		u, err := url.Parse(s.URL)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, errors.New("url must start with http:// or https://")
		}
		for key, values := range u.Query() {
			f.noteNamed(key, values[0])
		}
	}
	if strings.Contains(s.Command, "/") && !filepath.IsAbs(s.Command) {
		s.Command = filepath.Join(base, s.Command)
	}
	if s.Dir != "" && !filepath.IsAbs(s.Dir) {
		s.Dir = filepath.Join(base, s.Dir)
	}
	s.Timeout, s.Idle = cmp.Or(s.Timeout, 60), cmp.Or(s.Idle, 300)
	return &Server{name: name, settings: s, unset: f.unset, secrets: f.masker(), dialing: make(chan struct{}, 1)}, nil
}

// filler puts in variables, and notes what must then be hidden.
type filler struct {
	variable func(string) string
	secrets  []string
	unset    error
}

func (f *filler) fill(text string) string {
	text = regexp.MustCompile(`\$\{\w+\}`).ReplaceAllStringFunc(text, func(mark string) string {
		name := mark[2 : len(mark)-1]
		value := f.variable(name)
		if value == "" {
			f.unset = fmt.Errorf("its variable %s is not set", name)
		} else if !slices.Contains(inherited, name) {
			f.secrets = append(f.secrets, value)
		}
		return value
	})
	if u, err := url.Parse(text); err == nil {
		password, _ := u.User.Password()
		f.secrets = append(f.secrets, password)
	}
	return text
}

func (f *filler) fillAll(table map[string]string) map[string]string {
	filled := make(map[string]string, len(table))
	for name, value := range table {
		filled[name] = f.fill(value)
		f.noteNamed(name, filled[name])
	}
	return filled
}

// noteNamed catches a key that is written in the file itself.
func (f *filler) noteNamed(name, value string) {
	if regexp.MustCompile(`(?i)token|key|secret|passw|auth|cookie|credential`).MatchString(name) {
		_, afterScheme, _ := strings.Cut(value, " ")
		f.secrets = append(f.secrets, value, afterScheme)
	}
}

func (f *filler) masker() *strings.Replacer {
	slices.SortFunc(f.secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range f.secrets {
		if len(secret) >= shortestSecret {
			quoted, _ := json.Marshal(secret)
			for _, form := range []string{secret, url.QueryEscape(secret), string(quoted[1 : len(quoted)-1]), strings.Trim(fmt.Sprintf("%q", secret), `"`)} {
				pairs = append(pairs, form, "[secret]")
			}
		}
	}
	return strings.NewReplacer(pairs...)
}
