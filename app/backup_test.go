package app

import (
	"context"
	"strings"
	"testing"

	"remora/app/config"
	"remora/store"
)

func TestAClusterIsSentToPostgreSQLsOwnTools(t *testing.T) {
	cluster := Options{OpenBackend: func(context.Context, *config.Config) (store.Backend, error) { panic("opened") }}
	for _, run := range []func(context.Context, []string, Options) error{backUp, restore} {
		if err := run(t.Context(), []string{"file"}, cluster); err == nil || !strings.Contains(err.Error(), "pg_dump") {
			t.Errorf("got %v", err)
		}
	}
}
