// Package data holds the tools for databases, tables and their analysis.
package data

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remora/tools"
	"remora/tools/data/database"
)

const capability = "data"

// Connection is a database that the operator named.
type Connection struct {
	Source   database.Source
	Chats    []string
	Writable bool
}

// Connections is the service that holds them, by name.
type Connections map[string]Connection

func init() {
	tools.RegisterCapability(tools.Capability{Name: capability, Summary: "SQL on databases, CSV and xlsx; Python with pandas; charts, notebooks, dashboards", Brief: briefConnections})
}

// usable returns the names of the connections that a chat may use.
func usable(env *tools.Env) []string {
	all := tools.Service[Connections](env.Services)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return !env.ListedIn(all[name].Chats) })
}

func briefConnections(_ context.Context, env *tools.Env) string {
	var notes []string
	for _, name := range usable(env) {
		connection, access := tools.Service[Connections](env.Services)[name], "read-only"
		if connection.Writable {
			access = "writes need approval"
		}
		notes = append(notes, fmt.Sprintf("%s (%s, %s)", name, connection.Source.Dialect(), access))
	}
	if len(notes) == 0 {
		return ""
	}
	return "[Databases for the data tools: " + strings.Join(notes, "; ") + "]"
}

// withEnding resolves a path, and gives it an ending that it lacks.
func withEnding(env *tools.Env, path, ending string) (string, error) {
	if !strings.EqualFold(filepath.Ext(path), ending) {
		path += ending
	}
	return env.Workspace.Resolve(path)
}
