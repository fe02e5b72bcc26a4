package data

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remora/internal/doctor"
	"remora/internal/sandbox"
	"remora/internal/setting"
	"remora/tools"
	"remora/tools/data/database"
)

// Database is an entry under [databases].
type Database struct {
	URL string `toml:"url"`
	// URLEnv names a variable that holds the URL, to keep a password out of the file.
	URLEnv   string   `toml:"url_env"`
	Chats    []string `toml:"chats"`
	Writable bool     `toml:"writable"`
}

type connection struct {
	Database
	Source database.Source
}

func (d Database) source(box *sandbox.Sandbox, folder setting.Folder) (database.Source, error) {
	if d.URLEnv != "" {
		d.URL = setting.Get(d.URLEnv)
		if d.URL == "" {
			return nil, errors.New(d.URLEnv + " is not set")
		}
	}
	path, isFile := strings.CutPrefix(d.URL, "sqlite:")
	if !isFile {
		return database.Server(d.URL)
	}
	path = strings.TrimPrefix(path, "//")
	if !filepath.IsAbs(path) {
		path = filepath.Join(string(folder), path)
	}
	// SQLite keeps its journal beside the file.
	return database.SQLite{Sandbox: box, Path: path, Folder: filepath.Dir(path)}, nil
}

func checkDatabase(name string, source database.Source) doctor.Check {
	return doctor.Check{Name: "Database", Run: func(ctx context.Context) (string, error) {
		relations, _, err := database.Schema(ctx, source)
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		return fmt.Sprintf("%s has %d tables", name, len(relations)), nil
	}}
}

// usable returns the names of the connections that a chat may use.
func (s *service) usable(env *tools.Env) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.connections)), func(name string) bool { return !env.ListedIn(s.connections[name].Chats) })
}

func (s *service) briefConnections(_ context.Context, env *tools.Env) string {
	var notes []string
	for _, name := range s.usable(env) {
		connection, access := s.connections[name], "read-only"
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
