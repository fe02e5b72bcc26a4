package app

import (
	"remora/internal/config"
	chatcommands "remora/runtime/commands"
	"remora/tools"
	"remora/tools/memory"
)

func wireMemory(a *App) error {
	extract, err := config.Switch("REMORA_MEMORY_EXTRACT", false)
	if extract {
		tools.Provide(a.Services, memory.Extraction{})
	}
	chatcommands.AddMemory(a.Intake)
	return err
}
