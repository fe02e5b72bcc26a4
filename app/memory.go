package app

import (
	"remora/features/memory"
	"remora/internal/setting"
)

func wireMemory(a *App) error {
	a.Add(memory.New(setting.Read[memory.Settings](a.Config.Source)))
	return nil
}
