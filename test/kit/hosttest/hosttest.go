// Package hosttest lends an adapter under test what a bot would.
package hosttest

import (
	"context"
	"log/slog"
	"net/http"
	"testing"

	"remora/adapters"
)

// New returns the Host of a lone process that has an owner, does not pace, and logs to the test. It has no Store.
func New(t testing.TB) adapters.Host {
	return adapters.Host{
		Log:         slog.New(slog.NewTextHandler(t.Output(), nil)),
		Mux:         http.NewServeMux(),
		Alone:       func(ctx context.Context, _ string, task func(context.Context) error) error { return task(ctx) },
		PairingCode: func() string { return "" },
	}
}
