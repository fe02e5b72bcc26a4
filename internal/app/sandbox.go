package app

import (
	"remora/internal/app/core"
	"remora/internal/config"
	"remora/internal/sandbox"
)

// confine sets up the sandbox and the memory budget of child processes.
func (a *App) confine(parts *core.Parts) error {
	megabytes, err := config.Number("REMORA_MEMORY_MB", 768)
	parts.Sandbox, parts.Memory = sandbox.New(sandbox.Options{}), int64(megabytes)<<20
	return err
}
