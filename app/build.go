package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync/atomic"

	"remora/adapters/sharedstate"
	"remora/app/config"
	"remora/internal/netguard"
	"remora/internal/sandbox"
	"remora/internal/secrets"
	"remora/internal/setting"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/store"
	"remora/tools/introspection"
)

// build opens the store, and puts the bot together on it.
func build(ctx context.Context, cfg *config.Config, backend store.Backend, layout introspection.Layout) (*Bot, error) {
	var vault atomic.Pointer[secrets.Vault]
	log, err := newLogger(cfg.Log, &vault)
	if err != nil {
		return nil, err
	}
	// Leaves and libraries log through the default, whose lines need the same level and masks.
	slog.SetDefault(log)
	records, err := store.Open(ctx, backend)
	if err != nil {
		return nil, err
	}
	shared, _ := backend.(sharedstate.State)
	b, err := assemble(cfg, records, shared, log, layout)
	// A constructor's complaint may only follow from a setting that could not be read.
	if err = cmp.Or(cfg.Source.Err(), err); err != nil {
		return nil, err
	}
	vault.Store(b.Secrets)
	return b, cmp.Or(b.CheckSettings(), cfg.Source.CheckUnknown())
}

func assemble(cfg *config.Config, records *store.Store, shared sharedstate.State, log *slog.Logger, layout introspection.Layout) (*Bot, error) {
	s := cfg.Source
	settings, services := setting.Read[engine.Settings](s), providers(s)
	router, err1 := model.NewRouter(setting.Read[model.Settings](s), services)
	guard, err2 := netguard.New(setting.Read[netguard.Settings](s).Allow)
	if err := errors.Join(settings.Check(), checkPeople(settings), err1, err2); err != nil {
		return nil, err
	}
	// An installation under /usr would otherwise be among the system folders.
	box, err := sandbox.Configure(setting.Read[sandbox.Settings](s), guard.Proxy(), cfg.Data, ".env", cmp.Or(string(cfg.File), "remora.toml"), os.Getenv("HOME"))
	if err != nil {
		return nil, err
	}
	e, err := engine.New(settings, cfg.Data, records, shared != nil, box, router, config.Secrets(), log)
	if err != nil {
		return nil, err
	}
	if layout == nil {
		layout = func(context.Context) (string, []string, error) { return "bbolt", []string{"this process"}, nil }
	}
	b := &Bot{Engine: e, Config: cfg, shared: shared}
	return b, b.addFeatures(services, guard, layout)
}

// unconfigured is the bot with default settings and no store, which is enough to list its tools.
func unconfigured() *Bot {
	source := &setting.Source{}
	cfg := setting.Read[config.Config](source)
	cfg.Source = source
	b, err := assemble(&cfg, nil, nil, slog.New(slog.DiscardHandler), nil)
	if err != nil {
		panic(err)
	}
	return b
}
