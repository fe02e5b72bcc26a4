package data

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"remora/approvals/sqltext"
	"remora/internal/programs"
	"remora/locales"
	"remora/tools"
	"remora/tools/data/database"
	"remora/tools/office/sheets"
)

// target is the first parameter of every SQL tool.
type target struct {
	ID string `json:"integration_id" jsonschema:"a database's name, or the path of a SQLite, CSV or xlsx file"`
	sheets.Options
}

func (s *service) connection(env *tools.Env, t target) (connection, bool) {
	return s.connections[t.ID], slices.Contains(s.usable(env), t.ID)
}

func (s *service) dialect(env *tools.Env, t target) sqltext.Dialect {
	if connection, named := s.connection(env, t); named {
		return connection.Source.Dialect()
	}
	return sqltext.SQLite
}

// opened is a database, with what its reader should know of how a file was understood.
type opened struct {
	database.Source
	notes []string
}

func (s *service) open(ctx context.Context, env *tools.Env, t target) (opened, error) {
	if connection, named := s.connection(env, t); named {
		return opened{Source: connection.Source}, nil
	}
	file, err := env.Workspace.Open(t.ID)
	if errors.Is(err, locales.New("workspace.missing")) {
		// Another chat's database looks the same as none.
		return opened{}, fmt.Errorf("there is no file or database %q; this chat's databases are: [%s]", t.ID, strings.Join(s.usable(env), ", "))
	} else if err != nil {
		return opened{}, err
	}
	defer file.Close()
	if _, err := programs.Find("python3"); err != nil {
		return opened{}, err
	}
	const magic = "SQLite format 3\x00"
	if head, _ := io.ReadAll(io.NewSectionReader(file, 0, int64(len(magic)))); string(head) != magic {
		return t.importSheets(ctx, env, file)
	}
	path, err := env.Workspace.Resolve(t.ID)
	dir := env.Workspace.Dir()
	return opened{Source: database.SQLite{Sandbox: env.Sandbox, Path: filepath.Join(dir, path), Folder: dir}}, err
}

// read runs a statement that must plainly be a read.
func (s *service) read(ctx context.Context, env *tools.Env, t target, statement string, to database.Receiver) (notes []string, err error) {
	if reason := sqltext.Check(statement, s.dialect(env, t)); !reason.IsZero() {
		return nil, fmt.Errorf("only one reading statement can be used here: %w", reason)
	}
	db, err := s.open(ctx, env, t)
	if err != nil {
		return nil, err
	}
	return db.notes, db.explain(ctx, db.Read(ctx, statement, to))
}

// explain adds the schema to a complaint about a name, so that the next try can be right.
func (db opened) explain(ctx context.Context, err error) error {
	if err == nil || !strings.Contains(err.Error(), "no such table") && !strings.Contains(err.Error(), "no such column") {
		return err
	}
	relations, _, _ := database.Schema(ctx, db)
	return fmt.Errorf("%w\n%s", err, describe(relations[:min(len(relations), 20)]))
}
