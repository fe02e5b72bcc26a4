package app

import (
	"remora/tools"
	"remora/tools/browser/chromium"
)

func wireBrowser(a *App) error {
	pool := &chromium.Pool{Sandbox: a.Sandbox}
	a.onClose(pool.Close)
	tools.Provide(a.Services, pool)
	return nil
}
