// Package config reads the operator's settings: the environment, .env and remora.toml.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/setting"
)

// Config holds the settings that the runtime itself needs. A feature reads its
// own with Get and Section.
type Config struct {
	Data, Listen string
	// PublicURL has no trailing slash, and may be empty.
	PublicURL       string
	Mode            approvals.Mode
	Owners, Members []chat.UserID
	Pacing          bool
	MaxSteps        int

	// Dir is what remora.toml's relative paths start from.
	Dir string
	*setting.Source
}

// Load reads the settings. Variables already in the environment win over .env.
func Load() (*Config, error) {
	if err := loadDotEnv(); err != nil {
		return nil, err
	}
	c := &Config{Listen: cmp.Or(Get("REMORA_LISTEN"), "127.0.0.1:8420")}
	var errs [8]error
	c.Data, errs[0] = filepath.Abs(cmp.Or(Path("REMORA_DATA"), "data"))
	c.Mode, errs[1] = approvals.ParseMode(strings.ToLower(cmp.Or(Get("REMORA_MODE"), "auto")))
	if errs[1] != nil {
		errs[1] = fmt.Errorf("REMORA_MODE: %w", errs[1])
	}
	c.Owners, errs[2] = users("REMORA_OWNERS", false)
	c.Members, errs[3] = users("REMORA_MEMBERS", true)
	c.PublicURL, errs[4] = URL("REMORA_PUBLIC_URL", "")
	c.MaxSteps, errs[5] = Number("REMORA_MAX_STEPS", 40)
	c.Pacing, errs[6] = Switch("REMORA_PACING", true)
	c.Source, errs[7] = setting.Open(setting.Path(Path("REMORA_CONFIG")))
	c.Dir, _ = filepath.Abs(filepath.Dir(Path("REMORA_CONFIG")))
	return c, errors.Join(errs[:]...)
}

// Get returns a variable without the spaces and line ends that pasting adds.
func Get(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// Path returns a variable that names a file, with a leading ~ read as a shell would.
func Path(name string) string {
	home, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(Get(name)+"/", "~/"); ok && err == nil {
		return filepath.Join(home, rest)
	}
	return Get(name)
}

// List returns a comma-separated variable's items.
func List(name string) []string {
	return strings.FieldsFunc(Get(name), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// Number returns a variable that must be a positive whole number.
func Number(name string, otherwise int) (int, error) {
	if Get(name) == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(Get(name))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s: %q is not a positive whole number", name, Get(name))
	}
	return n, nil
}

// Switch returns a variable that is on or off.
func Switch(name string, otherwise bool) (bool, error) {
	switch strings.ToLower(Get(name)) {
	case "":
		return otherwise, nil
	case "on", "true", "yes", "1":
		return true, nil
	case "off", "false", "no", "0":
		return false, nil
	}
	return false, fmt.Errorf("%s: %q is neither on nor off", name, Get(name))
}

// URL returns a variable that must be an HTTP address, without its trailing slash.
func URL(name, otherwise string) (string, error) {
	value := strings.TrimRight(cmp.Or(Get(name), otherwise), "/")
	if value == "" {
		return "", nil
	}
	if u, err := url.Parse(value); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("%s must be an address that starts with http:// or https://", name)
	}
	return value, nil
}

var userPattern = regexp.MustCompile(`^(telegram:(\d+|\*)|slack:([A-Z0-9]+|\*))$`)

func users(name string, wildcards bool) ([]chat.UserID, error) {
	var ids []chat.UserID
	for _, item := range List(name) {
		if !userPattern.MatchString(item) {
			return nil, fmt.Errorf("%s: %q is not a person's id such as telegram:123 or slack:U456; the bot tells a stranger theirs", name, item)
		}
		if !wildcards && strings.HasSuffix(item, "*") {
			return nil, fmt.Errorf("%s: %q would make everyone an owner; wildcards belong in REMORA_MEMBERS", name, item)
		}
		ids = append(ids, chat.UserID(item))
	}
	return ids, nil
}
