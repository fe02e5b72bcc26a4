package app

import (
	"remora/internal/chat"
	"remora/internal/config"
	"remora/internal/procs"
	chatcommands "remora/runtime/commands"
	"remora/runtime/forget"
	"remora/store"
	"remora/tools"
	"remora/tools/memory"
)

func wireMemory(a *App) error {
	extract, err := config.Switch("REMORA_MEMORY_EXTRACT", false)
	if extract {
		tools.Provide(a.Services, memory.Extraction{})
	}
	chatcommands.AddMemory(a.Intake)
	forget.AddCommand(a.Intake)
	a.Eraser.Release = append(a.Eraser.Release, func(id chat.ID) { tools.Service[*procs.Table](a.Services).Forget(id) })
	a.Handlers[store.KindForget] = a.Eraser.Handle
	return err
}
