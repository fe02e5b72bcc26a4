// Package config reads .env, and the settings of the program as a whole. Each part has a struct of its own; see package setting.
package config

import (
	"errors"
	"path/filepath"

	"remora/internal/setting"
)

// Config holds what every command needs.
type Config struct {
	Data           string       `env:"REMORA_DATA" envDefault:"data" group:"Server" help:"The folder of the database and the workspaces."`
	File           setting.Path `env:"REMORA_CONFIG" example:"remora.toml" help:"Another file in place of remora.toml. It must exist."`
	Listen         string       `env:"REMORA_LISTEN" envDefault:"127.0.0.1:8420" help:"Where the console, the API and webhooks are served. Port 0 picks one."`
	PublicURL      setting.URL  `env:"REMORA_PUBLIC_URL" example:"https://bot.example.org" help:"Where others reach that listener, for webhooks and links."`
	Log            string       `env:"REMORA_LOG" envDefault:"info" help:"How much goes to standard error: debug, info, warn or error."`
	MetricsToken   string       `env:"REMORA_METRICS_TOKEN" help:"Lets other machines read /metrics, as a bearer token. See docs/operations.md."`
	UnreadySeconds int          `env:"REMORA_UNREADY_SECONDS" help:"How long to go on serving after SIGTERM has turned /readyz to 503, for a load balancer to notice."`
	Pacing         bool         `env:"REMORA_PACING" envDefault:"on" help:"Off drops the bot's own pacing of sends, for benchmarks."`

	// Source has the settings of every other part.
	Source *setting.Source
}

// Load reads the settings. Variables already in the environment win over .env.
func Load() (*Config, error) {
	if err := loadDotEnv(); err != nil {
		return nil, err
	}
	source := setting.Environment()
	c := setting.Read[Config](source)
	data, err := filepath.Abs(setting.Home(c.Data))
	c.Data, c.Source = data, source
	return &c, errors.Join(err, source.Err(), source.OpenFile(c.File))
}
