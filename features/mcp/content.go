package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/gabriel-vasile/mimetype"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remora/internal/chat"
	"remora/tools"
)

// mostFiles bounds what one reply can put in the workspace and the chat.
const mostFiles = 20

// result turns a server's reply into a result, saving the files in it.
func (s *server) result(ctx context.Context, env *tools.Env, tool string, reply *mcp.CallToolResult) tools.Result {
	result := tools.Result{Failed: reply.IsError, Outside: true}
	var lines []string
	keep := func(name string, data []byte) {
		if len(result.Files) == mostFiles {
			lines = append(lines, fmt.Sprintf("[A file was left out: a result may have %d.]", mostFiles))
			return
		}
		saved, err := save(ctx, env, path.Join("connected", s.name, fileName(s.mask(name), data)), s.mask(string(data)))
		if err != nil {
			lines = append(lines, fmt.Sprintf("[A file could not be saved: %v]", err))
			return
		}
		lines = append(lines, "[Saved "+saved+"]")
		result.Files = append(result.Files, tools.File{Path: saved})
	}
	hasText := false
	for _, content := range reply.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			lines = append(lines, c.Text)
			hasText = true
		case *mcp.ImageContent:
			keep(tool, c.Data)
		case *mcp.AudioContent:
			keep(tool, c.Data)
		case *mcp.ResourceLink:
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("[Link: %s <%s>] %s", c.Name, c.URI, c.Description)))
		case *mcp.EmbeddedResource:
			if r := c.Resource; r != nil && r.Blob != nil {
				keep(path.Base(r.URI), r.Blob)
			} else if r != nil {
				lines = append(lines, "[Resource <"+r.URI+">]\n"+r.Text)
			}
		}
	}
	// A server that gives text too repeats its structured result there.
	if reply.StructuredContent != nil && !hasText && len(result.Files) == 0 {
		structured, _ := json.Marshal(reply.StructuredContent)
		lines = append(lines, string(structured))
	}
	result.Text = s.mask(cmp.Or(strings.Join(lines, "\n"), "(no output)"))
	if reply.IsError {
		result.Text = fmt.Sprintf("%s/%s reported an error: %s", s.name, tool, result.Text)
	}
	return result
}

// fileName makes a plain name of one that the server chose.
func fileName(given string, data []byte) string {
	name := strings.Trim(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-", r) {
			return r
		}
		return '-'
	}, chat.Clip(given, 60)), ".-")
	name = cmp.Or(name, "file")
	if path.Ext(name) == "" {
		name += cmp.Or(mimetype.Detect(data).Extension(), ".bin")
	}
	return name
}

func save(ctx context.Context, env *tools.Env, name, data string) (saved string, err error) {
	if err := env.Workspace.Room(int64(len(data))); err != nil {
		return "", err
	}
	err = env.Publish(ctx, func() (err error) {
		saved, err = env.Workspace.WriteBeside(name, []byte(data))
		return err
	})
	return saved, err
}
