package app

import (
	"context"
	"time"

	"remora/internal/kernel"
	"remora/store"
	"remora/tools"
)

// wireKernel follows memory, since /forget must end a kernel that holds the chat's data.
func wireKernel(a *App) error {
	pool := &kernel.Pool{Sandbox: a.Sandbox, Budget: a.Budget}
	a.onClose(pool.Close)
	tools.Provide(a.Services, pool)
	forget := a.Handlers[store.KindForget]
	a.Handlers[store.KindForget] = func(ctx context.Context, work store.Work, nudge <-chan struct{}) (time.Time, error) {
		pool.Stop(work.Chat)
		return forget(ctx, work, nudge)
	}
	return nil
}
