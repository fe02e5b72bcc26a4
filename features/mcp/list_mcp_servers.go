package mcp

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remora/tools"
)

func init() {
	tools.Register(tools.Spec[struct{}]{
		Name: "list_mcp_servers", Capability: "introspection", Repeatable: true,
		Description: "List the apps (MCP servers) connected to this chat, and whether each answers.",
		Run:         listServers,
	})
}

func listServers(ctx context.Context, env *tools.Env, _ struct{}) (tools.Result, error) {
	servers := usable(env)
	if len(servers) == 0 {
		return tools.Textf("None: %s.", noServers), nil
	}
	var lines []string
	outside := false
	for _, c := range catalogues(ctx, servers) {
		line := c.server.name
		if about := c.server.settings.Description; about != "" {
			line += " (" + about + ")"
		}
		if c.err != nil {
			// An error may quote the server.
			lines, outside = append(lines, fmt.Sprintf("%s: unavailable, because %v", line, c.err)), true
		} else {
			lines = append(lines, fmt.Sprintf("%s: %d tools", line, len(c.tools)))
		}
	}
	return tools.Result{Text: strings.Join(lines, "\n"), Outside: outside}, nil
}

type catalogue struct {
	server *Server
	tools  []*mcp.Tool
	err    error
}

// catalogues asks the servers side by side, so that dead ones cost one timeout between them.
func catalogues(ctx context.Context, servers []*Server) []catalogue {
	all := make([]catalogue, len(servers))
	var wg sync.WaitGroup
	for i, server := range servers {
		wg.Go(func() {
			list, err := server.tools(ctx)
			all[i] = (catalogue{server: server, err: err})
			if err == nil {
				all[i].tools = list
			}
		})
	}
	wg.Wait()
	return all
}
