package app

import (
	"remora/app/config"
	"remora/features/memory"
	"remora/tools"
)

func wireMemory(a *App) error {
	extract, err := config.Switch("REMORA_MEMORY_EXTRACT", false)
	if extract {
		tools.Provide(a.Services, memory.Extraction{})
	}
	memory.AddMemory(a.Intake)
	return err
}
