package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"

	"remora/adapters/sharedstate"
	"remora/app/config"
	"remora/app/operations"
	"remora/approvals"
	"remora/features/downloads"
	"remora/features/skills"
	"remora/internal/chat"
	"remora/internal/doctor"
	"remora/internal/netguard"
	"remora/internal/secrets"
	"remora/internal/setting"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/store"
	"remora/tools"
)

// App is a Core with the operator's settings and all features wired in.
type App struct {
	*engine.Engine
	downloads *downloads.Service

	Config *config.Config
	// Guard checks every destination that a model or a user chooses.
	Guard *netguard.Guard
	// Providers are the services for chat, search, pictures, video and speech.
	Providers model.Providers
	// Skills holds the built-in skills and the operator's.
	Skills *skills.Library
	// Layout names the store and the workers, for topology_info.
	Layout func(context.Context) (store string, workers []string, err error)
	// Board is common to the bot's processes, and nil if this is the only one.
	Board sharedstate.State
	// URL is where this machine reaches Mux. It is set before platforms are wired, when serving.
	URL string
	// Alone runs a task, such as long polling, that only one of the bot's processes may run
	// at a time. In a cluster the task may be ended and begun again any number of times.
	Alone func(ctx context.Context, name string, task func(context.Context) error) error

	Health *operations.Health
}

func build(ctx context.Context, cfg *config.Config, backend store.Backend) (*App, error) {
	var vault atomic.Pointer[secrets.Vault]
	log, err := newLogger(&vault)
	if err != nil {
		return nil, err
	}
	records, err := store.Open(ctx, backend)
	if err != nil {
		return nil, err
	}
	a := &App{Config: cfg}
	a.Alone = func(ctx context.Context, _ string, task func(context.Context) error) error { return task(ctx) }
	parts := engine.Parts{Store: records, Data: cfg.Data, Log: log}
	if err := a.confine(&parts); err != nil {
		return nil, err
	}
	if err := a.connectModels(&parts); err != nil {
		return nil, err
	}
	a.Engine = engine.New(parts)
	vault.Store(a.Secrets)
	a.Board, _ = backend.(sharedstate.State)
	if a.Board != nil {
		a.Workspaces.Share()
	}
	if err := a.wire(slices.Concat([]func(*App) error{loadProfiles}, features, []func(*App) error{checkRules, checkProfiles})); err != nil {
		a.Close()
		return nil, err
	}
	return a, cfg.CheckUnknown()
}

func (a *App) wire(steps []func(*App) error) error {
	for _, step := range steps {
		if err := step(a); err != nil || a.Config.Err() != nil {
			return cmp.Or(a.Config.Err(), err)
		}
	}
	return nil
}

// addCheck adds a line to `remora doctor`.
func (a *App) addCheck(name string, run func(context.Context) (string, error)) {
	a.Checks = append(a.Checks, doctor.Check{Name: name, Run: run})
}

// hide adds to what masks the operator's keys, in all that goes to a model, a chat or the log.
func (a *App) hide(mask func(string) string) { a.Secrets.Hide(mask) }

// whileServing runs a task beside the bot until its context ends. An error stops the bot.
func (a *App) whileServing(task func(context.Context) error) { a.Add(engine.Feature{Serve: task}) }

// onClose has fn called when any command ends, last added first.
func (a *App) onClose(fn func()) { a.AddTools(tools.Bundle{Close: fn}) }

// catalog builds the features on no store, only to list their tools.
func catalog() *tools.Catalog {
	a := &App{Config: &config.Config{Source: &setting.Source{}}}
	parts := engine.Parts{Log: slog.New(slog.DiscardHandler)}
	_ = a.confine(&parts)
	_ = a.connectModels(&parts)
	a.Engine = engine.New(parts)
	for _, step := range features {
		_ = step(a)
	}
	return a.Catalog
}

func wireRuntime(a *App) error {
	cfg := a.Config
	a.Access.Owners, a.Access.Members = cfg.Owners, cfg.Members
	a.Inbox.Mode, a.Agent.MaxSteps = cfg.Mode, cfg.MaxSteps
	a.Secrets.AddKeys(config.Secrets()...)
	// A key that is a plain word is left alone in people's sentences, but not in what a tool finds.
	words := config.Masker()
	a.Gate.Mask = func(id chat.ID, text string) string { return words.Replace(a.Secrets.Mask(id, text)) }
	return cfg.Section("rules", &a.Gate.Rules)
}

func checkRules(a *App) error {
	for _, rule := range slices.Concat[[]approvals.Rule](a.Gate.Rules.Allow, a.Gate.Rules.Deny) {
		if err := a.Catalog.CheckSelectors([]string{rule.Tool}); err != nil {
			return fmt.Errorf("rules: %w", err)
		}
	}
	return nil
}
