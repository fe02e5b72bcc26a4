// Package mcp lets a model search and call the tools of the operator's
// MCP servers. None of their schemas is in the prompt until it is searched for.
package mcp

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"remora/approvals"
	"remora/tools"
)

// Apps is the service that holds the configured servers.
type Apps struct {
	// Servers are in order of name.
	Servers []*Server
	// Rules lower the risk of the calls that they allow.
	Rules approvals.Rules
}

// Close ends every connection and process.
func (a *Apps) Close() {
	var wg sync.WaitGroup
	for _, server := range a.Servers {
		wg.Go(server.close)
	}
	wg.Wait()
}

// Brief names the chat's servers, so that a model knows there is something to search.
func Brief(_ context.Context, env *tools.Env) string {
	servers := usable(env)
	if len(servers) == 0 || env.Scope.Find(searchName) == nil {
		return ""
	}
	return "Connected apps: " + names(servers) + ". Find their tools with " + searchName + "(query)."
}

func usable(env *tools.Env) []*Server {
	// Brief is asked in every bot that has the capability, also one built without this service.
	apps, ok := env.Services[reflect.TypeFor[*Apps]()].(*Apps)
	if !ok {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(apps.Servers), func(s *Server) bool { return !env.ListedIn(s.settings.Chats) })
}

const noServers = "no MCP server is connected to this chat; the operator adds one under [mcp_servers] in remora.toml and lists the chat there"

// find does not tell a server that is kept from this chat from one that does not exist.
func find(env *tools.Env, name string) (*Server, error) {
	servers := usable(env)
	if i := slices.IndexFunc(servers, func(s *Server) bool { return s.name == name }); i >= 0 {
		return servers[i], nil
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("cannot use %q: %s", name, noServers)
	}
	return nil, fmt.Errorf("this chat has no MCP server %q; it has: %s", name, names(servers))
}

func names(servers []*Server) string {
	var list []string
	for _, server := range servers {
		list = append(list, server.name)
	}
	return strings.Join(list, ", ")
}
