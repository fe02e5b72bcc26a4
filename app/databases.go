package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"remora/app/config"
	"remora/tools"
	"remora/tools/data"
	"remora/tools/data/database"
)

type databaseEntry struct {
	URL string `toml:"url"`
	// URLEnv names a variable that holds the URL, to keep a password out of the file.
	URLEnv   string   `toml:"url_env"`
	Chats    []string `toml:"chats"`
	Writable bool     `toml:"writable"`
}

func wireDatabases(a *App) error {
	var entries map[string]databaseEntry
	if err := a.Config.Section("databases", &entries); err != nil {
		return err
	}
	connections := data.Connections{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[name]
		source, err := a.databaseAt(entry)
		if err != nil {
			return fmt.Errorf("databases.%s: %w", name, err)
		}
		connections[name] = data.Connection{Source: source, Chats: entry.Chats, Writable: entry.Writable}
		a.addCheck("Database", func(ctx context.Context) (string, error) {
			relations, _, err := database.Schema(ctx, source)
			if err != nil {
				return "", fmt.Errorf("%s: %w", name, err)
			}
			return fmt.Sprintf("%s has %d tables", name, len(relations)), nil
		})
	}
	tools.Provide(a.Services, connections)
	return nil
}

func (a *App) databaseAt(entry databaseEntry) (database.Source, error) {
	if entry.URLEnv != "" {
		entry.URL = config.Get(entry.URLEnv)
		if entry.URL == "" {
			return nil, errors.New(entry.URLEnv + " is not set")
		}
	}
	path, isFile := strings.CutPrefix(entry.URL, "sqlite:")
	if !isFile {
		return database.Server(entry.URL)
	}
	path = strings.TrimPrefix(path, "//")
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.Config.Dir, path)
	}
	// SQLite keeps its journal beside the file.
	return database.SQLite{Sandbox: a.Sandbox, Path: path, Folder: filepath.Dir(path)}, nil
}
