package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"

	"remora/tools"
)

// toolbox runs an MCP server's calls: a session in this process, one over HTTP, or a folder.
type toolbox interface {
	// call returns when the call has ended, telling of it meanwhile. If ctx ends first, it cancels the call.
	call(ctx context.Context, req request, meanwhile func(callView)) (callView, error)
	// open reads one of the files that a call made.
	open(ctx context.Context, call string, index int) (io.ReadCloser, error)
}

type request struct {
	tool, args string
	// key makes a repeat find the first call; cancelAs is what an MCP client will name if it cancels.
	key, cancelAs string
	// approved is the approval that the caller's user gave, where they are the one asked.
	approved string
}

// ToolView is a tool as other programs are told of it.
type ToolView struct {
	Name        string          `json:"name"`
	Aliases     []string        `json:"aliases"`
	Capability  string          `json:"capability"`
	Risk        string          `json:"risk"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

type toolList struct {
	Tools []ToolView `json:"tools"`
}

type status string

const (
	running   status = "running"
	waiting   status = "waiting" // for a person
	done      status = "done"
	failed    status = "failed"
	denied    status = "denied"
	cancelled status = "cancelled"
)

type callView struct {
	ID     string `json:"id"`
	Status status `json:"status"`
	// Text is the result or, until there is one, what is going on.
	Text  string     `json:"text"`
	Files []fileView `json:"files,omitempty"`
	// paths are the workspace files that it gave out, from which attach fills in Files.
	paths []string
	// approval is what request.approved must be for a waiting call to run, where the caller's user is the one asked.
	approval string
}

func (c callView) ended() bool { return c.Status != running && c.Status != waiting }

type fileView struct {
	Index int    `json:"index"`
	Path  string `json:"path"`
	Size  int64  `json:"size"`
	Type  string `json:"type"`
	URL   string `json:"url"`
}

// conversational tools mean nothing in a run that is one call long.
var conversational = []string{"ask_user", "load_tools", "todo_read", "todo_write"}

func without(scope tools.Set, selectors []string) tools.Set {
	gone := scope.Select(selectors)
	return slices.DeleteFunc(slices.Clone(scope), func(t *tools.Tool) bool { return slices.Contains(gone, t) })
}

// ViewTools describes a set of tools.
func ViewTools(scope tools.Set) []ToolView {
	views := []ToolView{}
	for _, t := range scope {
		views = append(views, ToolView{t.Name, append([]string{}, t.Aliases...), "@" + t.Capability, t.Risk.String(), t.Description, t.Schema})
	}
	return views
}

func (r *service) findTool(scope tools.Set, name string) (*tools.Tool, error) {
	if tool := scope.Find(name); tool != nil {
		return tool, nil
	}
	if r.engine.Catalog.Tools().Find(name) != nil {
		return nil, refuse(http.StatusForbidden, "the tool %q is outside this session's scope", name)
	}
	return nil, refuse(http.StatusNotFound, "there is no tool %q", name)
}
