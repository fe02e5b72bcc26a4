// Package mcptest runs the Model Context Protocol's own reference servers and TypeScript client.
package mcptest

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remora/test/kit/needs"
	"remora/test/kit/porttest"
)

// installed returns a path in the folder that scripts/steps/test-mcp.sh fills.
func installed(t testing.TB, name string) string {
	t.Helper()
	home, _ := os.UserHomeDir()
	return filepath.Join(needs.Path(t, filepath.Join(home, ".cache/remora/mcp/node_modules/@modelcontextprotocol")), name)
}

// Everything is the script of the server that shows every feature. Node runs it.
func Everything(t testing.TB) string { return installed(t, "server-everything/dist/index.js") }

// Filesystem is the script of the server for files. Its argument is a folder.
func Filesystem(t testing.TB) string { return installed(t, "server-filesystem/dist/index.js") }

// EverythingOverHTTP starts that server, and returns its address and what kills it.
func EverythingOverHTTP(t testing.TB) (url string, kill func()) {
	t.Helper()
	port := porttest.Reserve(t)
	cmd := exec.Command("node", Everything(t), "streamableHttp")
	cmd.Env = []string{"PORT=" + port}
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	t.Cleanup(kill)
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.Contains(lines.Text(), "listening") {
			return "http://127.0.0.1:" + port + "/mcp", kill
		}
	}
	t.Fatal("the reference server did not start")
	return "", nil
}

// Crowded starts a server with 200 tools, such as "archive_invoice", and returns its address.
func Crowded(t testing.TB) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "crowded", Version: "1"}, &mcp.ServerOptions{PageSize: 50})
	type input struct {
		ID string `json:"id" jsonschema:"which record"`
	}
	for verb := range strings.FieldsSeq("create get list update delete archive export share search count") {
		for noun := range strings.FieldsSeq("invoice customer order product ticket comment project label user team " +
			"report payment refund coupon shipment warehouse contract meeting lead campaign") {
			tool := &mcp.Tool{Name: verb + "_" + noun, Description: fmt.Sprintf("Use this to %s a record of the kind %s in the company's system.", verb, noun)}
			mcp.AddTool(server, tool, func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "did " + tool.Name + " on " + in.ID}}}, nil, nil
			})
		}
	}
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(listener.Close)
	return listener.URL
}
