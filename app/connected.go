package app

import (
	"fmt"
	"maps"
	"slices"

	"remora/app/config"
	"remora/features/mcp"
	"remora/tools"
)

func wireConnected(a *App) error {
	var entries map[string]mcp.Settings
	if err := a.Config.Section("mcp_servers", &entries); err != nil {
		return err
	}
	apps := &mcp.Apps{Rules: a.Gate.Rules}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		server, err := mcp.NewServer(name, entries[name], a.Config.Dir, config.Get)
		if err != nil {
			return fmt.Errorf("mcp_servers.%s: %w", name, err)
		}
		apps.Servers = append(apps.Servers, server)
		a.addCheck("MCP server", server.Check)
		// Another tool may come across a key, in a file that the server wrote.
		a.hide(server.Mask)
	}
	tools.Provide(a.Services, apps)
	a.onClose(apps.Close)
	return nil
}
