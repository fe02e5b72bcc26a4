package app

import (
	"remora/tools"
	"remora/tools/browser"
	"remora/tools/browser/chromium"
)

func wireBrowser(a *App) error {
	pool := &chromium.Pool{Sandbox: a.Sandbox}
	a.onClose(pool.Close)
	a.AddTools(browser.New(pool, a.Guard))
	tools.Provide(a.Services, pool)
	return nil
}
