package app

import (
	"remora/internal/kernel"
	"remora/tools"
)

func wireKernel(a *App) error {
	pool := &kernel.Pool{Sandbox: a.Sandbox, Budget: a.Budget}
	a.onClose(pool.Close)
	tools.Provide(a.Services, pool)
	a.Eraser.Release = append(a.Eraser.Release, pool.Stop)
	return nil
}
