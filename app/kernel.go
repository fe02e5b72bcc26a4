package app

import (
	"remora/tools"
	"remora/tools/data/kernel"
)

func wireKernel(a *App) error {
	pool := &kernel.Pool{Sandbox: a.Sandbox}
	a.onClose(pool.Close)
	tools.Provide(a.Services, pool)
	a.Eraser.Release = append(a.Eraser.Release, pool.Stop)
	return nil
}
