package app

import (
	"remora/internal/kernel"
	"remora/tools"
)

func wireKernel(a *App) error {
	pool := &kernel.Pool{Sandbox: a.Sandbox}
	a.onClose(pool.Close)
	tools.Provide(a.Services, pool)
	a.Eraser.Release = append(a.Eraser.Release, pool.Stop)
	return nil
}
