package mcp

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remora/internal/panics"
	"remora/tools"
)

func (apps *Apps) listTool() *tools.Tool {
	return tools.New(tools.Spec[struct{}]{
		Name: "list_mcp_servers", Capability: "introspection", Repeatable: true,
		Description: "List the apps (MCP servers) connected to this chat, and whether each answers.",
		Run:         apps.list,
	})
}

func (apps *Apps) list(ctx context.Context, env *tools.Env, _ struct{}) (tools.Result, error) {
	servers := apps.usable(ctx, env)
	if len(servers) == 0 {
		return tools.Textf("None: %s.", noServers), nil
	}
	var lines []string
	outside := false
	for _, c := range listAll(ctx, servers) {
		line := c.server.name
		if about := c.server.settings.Description; about != "" {
			line += " (" + about + ")"
		}
		if c.err != nil {
			lines = append(lines, fmt.Sprintf("%s: unavailable, because %v", line, c.err))
			outside = true // An error may quote the server.
		} else {
			lines = append(lines, fmt.Sprintf("%s: %d tools", line, len(c.tools)))
		}
	}
	return offerSignIn(env, tools.Result{Text: strings.Join(lines, "\n"), Outside: outside}, servers), nil
}

// toolList is one server's answer when asked for its tools.
type toolList struct {
	server *server
	tools  []*mcp.Tool
	err    error
}

// listAll asks the servers side by side, so that dead ones cost one timeout between them.
func listAll(ctx context.Context, servers []app) []toolList {
	all := make([]toolList, len(servers))
	var wg sync.WaitGroup
	for i, server := range servers {
		wg.Go(func() {
			all[i].server = server.server
			all[i].err = panics.Catch(func() (err error) {
				all[i].tools, err = server.tools(ctx)
				return err
			})
		})
	}
	wg.Wait()
	return all
}
