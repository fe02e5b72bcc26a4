// Package mcp lets a model search and call the tools of the operator's
// MCP servers. None of their schemas is in the prompt until it is searched for.
package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"remora/approvals"
	"remora/internal/doctor"
	"remora/internal/setting"
	"remora/runtime/engine"
	"remora/tools"
)

// Settings are the operator's MCP servers, by name.
type Settings struct {
	Servers map[string]ServerSettings `toml:"mcp_servers"`
	Folder  setting.Folder
}

// Apps holds the configured servers, which the model knows as connected apps.
type Apps struct {
	// servers are in order of name.
	servers []*server
	rules   approvals.Rules
}

// New checks the settings, and connects to nothing. A call that the rules allow has a lower risk.
func New(settings Settings, rules approvals.Rules) (*Apps, error) {
	apps := &Apps{rules: rules}
	for _, name := range slices.Sorted(maps.Keys(settings.Servers)) {
		s, err := newServer(name, settings.Servers[name], string(settings.Folder))
		if err != nil {
			return nil, fmt.Errorf("mcp_servers.%s: %w", name, err)
		}
		apps.servers = append(apps.servers, s)
	}
	return apps, nil
}

// Feature returns the tools, which join the capability "introspection", and a check of each server.
func (apps *Apps) Feature() engine.Feature {
	bundle := tools.Bundle{Tools: []*tools.Tool{apps.listTool(), apps.searchTool(), apps.callTool()}, Close: apps.close}
	for _, s := range apps.servers {
		bundle.Checks = append(bundle.Checks, doctor.Check{Name: "MCP server", Run: s.check})
		// Another tool may come across a key, in a file that the server wrote.
		bundle.Masks = append(bundle.Masks, s.mask)
	}
	return engine.Feature{Bundle: bundle}
}

func (apps *Apps) close() {
	var wg sync.WaitGroup
	for _, s := range apps.servers {
		wg.Go(s.close)
	}
	wg.Wait()
}

// Brief names the chat's servers, so that a model knows there is something to search.
func (apps *Apps) Brief(_ context.Context, env *tools.Env) string {
	servers := apps.usable(env)
	if len(servers) == 0 || env.Scope.Find(searchName) == nil {
		return ""
	}
	return "Connected apps: " + names(servers) + ". Find their tools with " + searchName + "(query)."
}

func (apps *Apps) usable(env *tools.Env) []*server {
	return slices.DeleteFunc(slices.Clone(apps.servers), func(s *server) bool { return !env.ListedIn(s.settings.Chats) })
}

const noServers = "no MCP server is connected to this chat; the operator adds one under [mcp_servers] in remora.toml and lists the chat there"

// find gives the same error whether a server does not exist or this chat may not use it.
func (apps *Apps) find(env *tools.Env, name string) (*server, error) {
	servers := apps.usable(env)
	if i := slices.IndexFunc(servers, func(s *server) bool { return s.name == name }); i >= 0 {
		return servers[i], nil
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("cannot use %q: %s", name, noServers)
	}
	return nil, fmt.Errorf("this chat has no MCP server %q; it has: %s", name, names(servers))
}

func names(servers []*server) string {
	var list []string
	for _, s := range servers {
		list = append(list, s.name)
	}
	return strings.Join(list, ", ")
}
