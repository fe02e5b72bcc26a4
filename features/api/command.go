package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remora/internal/setting"
)

// TokenVariable gives `remora mcp --session` its token. The client that starts the command sets it; .env is not read.
const TokenVariable = "REMORA_SESSION_TOKEN"

// BridgeSession serves the tools of a running bot's session over an MCP transport, until either ends.
func BridgeSession(ctx context.Context, sessionURL string, transport mcp.Transport) error {
	c := Client{URL: strings.TrimSuffix(strings.TrimRight(sessionURL, "/"), "/mcp"), Token: setting.Get(TokenVariable)}
	if c.Token == "" {
		return errors.New("--session needs the session's token in " + TokenVariable)
	}
	list, err := ask[toolList](ctx, c, http.MethodGet, "/toolkit/tools", "", "")
	if err != nil {
		return err
	}
	return server{box: c, life: ctx}.build(list.Tools).Run(ctx, transport)
}

// PrintSessions prints the table of `remora session list`.
func PrintSessions(sessions []Session) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tNAME\tCHAT\tPROFILE\tTOOLS\tMADE")
	for _, s := range sessions {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			s.ID, s.Name, s.Chat, cmp.Or(s.Profile, "-"), cmp.Or(strings.Join(s.Tools, ","), "-"), s.Created.Format(time.DateOnly))
	}
	return table.Flush()
}

// PrintAddresses says how to reach a new session. Its MCPConfig is to be printed next.
func (s Session) PrintAddresses() {
	fmt.Printf("Session %s asks in %s. Its token is shown only now.\n\n", s.ID, s.Chat)
	fmt.Printf("  MCP:     %s/mcp\n  Toolkit: %[1]s/toolkit/tools\n  Header:  Authorization: Bearer %s\n\n", s.URL, s.Token)
	fmt.Println("For a program that starts its MCP servers itself:")
}

// Launch is how an MCP client starts a server.
type Launch struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// MCPConfig is what a client's settings file needs in order to use a new session through this program.
func (s Session) MCPConfig() map[string]map[string]Launch {
	self, _ := os.Executable()
	return map[string]map[string]Launch{"mcpServers": {"remora": {
		cmp.Or(self, "remora"), []string{"mcp", "--session", s.URL}, map[string]string{TokenVariable: s.Token},
	}}}
}
