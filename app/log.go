package app

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"

	"remora/app/config"
	"remora/internal/secrets"
)

// newLogger returns a log that shows no key and, once there is a vault, no chat's secret.
func newLogger(name string, vault *atomic.Pointer[secrets.Vault]) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(name)) != nil {
		return nil, fmt.Errorf("REMORA_LOG: %q is not debug, info, warn or error", name)
	}
	// The line's own words are spared, or a chat could blot them out by saving them as a secret.
	hide := func(_ []string, attr slog.Attr) slog.Attr {
		kind := attr.Value.Kind()
		if attr.Key == slog.MessageKey || attr.Key == slog.LevelKey || kind != slog.KindString && kind != slog.KindAny {
			return attr
		}
		text := attr.Value.String()
		if hidden := vault.Load().ForAll().Text(text); hidden != text {
			return slog.String(attr.Key, hidden)
		}
		return attr
	}
	return slog.New(slog.NewTextHandler(masked{os.Stderr, config.Masker()}, &slog.HandlerOptions{Level: level, ReplaceAttr: hide})), nil
}

// masked hides secrets in log lines, which libraries' errors may quote.
type masked struct {
	out     io.Writer
	secrets *strings.Replacer
}

func (m masked) Write(line []byte) (int, error) {
	_, err := io.WriteString(m.out, m.secrets.Replace(string(line)))
	return len(line), err
}
