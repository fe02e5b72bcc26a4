package app

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"

	"remora/approvals"
	"remora/internal/app/core"
	"remora/internal/board"
	"remora/internal/chat"
	"remora/internal/config"
	"remora/internal/netguard"
	"remora/internal/skills"
	"remora/runtime/forget"
	"remora/store"
	"remora/tools"
)

// App is a Core with the operator's settings and all features wired in.
type App struct {
	*core.Core
	Config *config.Config
	// Guard checks every destination that a model or a user chooses.
	Guard *netguard.Guard
	// Eraser carries out /forget. Features add what they keep of a chat.
	Eraser *forget.Eraser
	// Skills holds the built-in skills and the operator's.
	Skills *skills.Library
	// Layout names the store and the workers, for topology_info.
	Layout func(context.Context) (store string, workers []string, err error)
	// Mux is served on REMORA_LISTEN.
	Mux *http.ServeMux
	// Board is common to the bot's processes, and nil if this is the only one.
	Board board.Board
	// URL is where this machine reaches Mux. It is set before platforms are wired, when serving.
	URL string
	// PairingCode is set before platforms are wired, when serving with no owner.
	PairingCode string
	// Alone runs a task, such as long polling, that only one of the bot's processes may run
	// at a time. In a cluster the task may be ended and begun again any number of times.
	Alone func(ctx context.Context, name string, task func(context.Context) error) error

	door    *door
	needs   []need
	checks  []check
	tasks   []func(context.Context) error
	closers []func()
}

// check is one line of `remora doctor`. Its error says how to mend the fault.
type check struct {
	name string
	run  func(context.Context) (found string, err error)
}

func build(ctx context.Context, cfg *config.Config, backend store.Backend) (*App, error) {
	log, err := newLogger()
	if err != nil {
		return nil, err
	}
	records, err := store.Open(ctx, backend)
	if err != nil {
		return nil, err
	}
	a := &App{Config: cfg, Mux: http.NewServeMux(), door: newDoor()}
	a.Alone = func(ctx context.Context, _ string, task func(context.Context) error) error { return task(ctx) }
	parts := core.Parts{Store: records, Data: cfg.Data, Log: log}
	if err := a.confine(&parts); err != nil {
		return nil, err
	}
	a.Core = core.New(parts)
	a.Eraser = &forget.Eraser{Store: a.Store, Workspaces: a.Workspaces}
	if a.Board, _ = backend.(board.Board); a.Board != nil {
		a.Workspaces.Share()
	}
	if err := a.wire(slices.Concat([]func(*App) error{loadProfiles}, features, []func(*App) error{checkProfiles})); err != nil {
		a.close()
		return nil, err
	}
	return a, cfg.CheckUnknown()
}

func (a *App) wire(steps []func(*App) error) error {
	for _, step := range steps {
		if err := step(a); err != nil {
			return err
		}
	}
	return nil
}

// addCheck adds a line to `remora doctor`.
func (a *App) addCheck(name string, run func(context.Context) (string, error)) {
	a.checks = append(a.checks, check{name, run})
}

// hide adds to what masks secrets in tools' results.
func (a *App) hide(mask func(string) string) {
	earlier := a.Gate.Mask
	a.Gate.Mask = func(id chat.ID, text string) string { return mask(earlier(id, text)) }
}

// whileServing runs a task beside the bot until its context ends. An error stops the bot.
func (a *App) whileServing(task func(context.Context) error) { a.tasks = append(a.tasks, task) }

// onClose has fn called when any command ends, last added first.
func (a *App) onClose(fn func()) { a.closers = append(a.closers, fn) }

func (a *App) close() {
	for _, fn := range slices.Backward(a.closers) {
		fn()
	}
}

func wireRuntime(a *App) error {
	cfg := a.Config
	a.Access.Owners, a.Access.Members = cfg.Owners, cfg.Members
	a.Inbox.Mode, a.Agent.MaxSteps = cfg.Mode, cfg.MaxSteps
	a.hide(config.Masker().Replace)
	if err := cfg.Section("rules", &a.Gate.Rules); err != nil {
		return err
	}
	for _, rule := range slices.Concat[[]approvals.Rule](a.Gate.Rules.Allow, a.Gate.Rules.Deny) {
		if err := tools.CheckSelectors([]string{rule.Tool}); err != nil {
			return fmt.Errorf("rules: %w", err)
		}
	}
	return nil
}

func newLogger() (*slog.Logger, error) {
	var level slog.Level
	if name := config.Get("REMORA_LOG"); name != "" && level.UnmarshalText([]byte(name)) != nil {
		return nil, fmt.Errorf("REMORA_LOG: %q is not debug, info, warn or error", name)
	}
	return slog.New(slog.NewTextHandler(masked{os.Stderr, config.Masker()}, &slog.HandlerOptions{Level: level})), nil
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
