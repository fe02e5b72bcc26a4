package data

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"remora/tools"
	"remora/tools/data/database"
	"remora/tools/office/sheets"
)

// importsKept is how many of a chat's sheets stay loaded, so that a second query is quick.
const importsKept = 6

// importSheets returns a CSV or xlsx file as a SQLite database, kept outside the workspace until the file changes.
func (t target) importSheets(ctx context.Context, env *tools.Env, file *os.File) (database.Source, []string, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	cache, err := env.Workspace.Private("tables")
	if err != nil {
		return nil, nil, err
	}
	folder := filepath.Join(cache, fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, t, info.Size(), info.ModTime().UnixNano()))))
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		dropOldImports(cache)
		if err := t.load(ctx, env, file, folder); err != nil {
			return nil, nil, err
		}
	}
	notes, err := os.ReadFile(filepath.Join(folder, "notes"))
	return importedDatabase(env, folder), strings.FieldsFunc(string(notes), func(r rune) bool { return r == '\n' }), err
}

func importedDatabase(env *tools.Env, folder string) database.SQLite {
	return database.SQLite{Sandbox: env.Sandbox, Path: filepath.Join(folder, "sheets.db"), Folder: folder}
}

func (t target) load(ctx context.Context, env *tools.Env, file *os.File, folder string) error {
	book, err := sheets.Open(file, t.Options)
	if err != nil {
		return err
	}
	var tables []*sheets.Table
	var imports []database.Import
	for _, name := range book.Sheets {
		table, err := book.Table(ctx, name)
		if err != nil {
			return err
		}
		if !strings.EqualFold(filepath.Ext(t.ID), ".xlsx") && len(book.Sheets) == 1 {
			name = tableName(t.ID)
		}
		if len(table.Columns) > 0 {
			tables = append(tables, table)
			imports = append(imports, importOf(ctx, name, table))
		}
	}
	if len(imports) == 0 {
		return fmt.Errorf("%s holds no table", t.ID)
	}
	scratch, err := env.Workspace.Scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	// A query changes no file, so nothing else watches the disk for it.
	loading, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go env.Workspace.WatchDisk(loading, stop)
	if err := importedDatabase(env, scratch).Load(loading, imports); err != nil {
		return cmp.Or(context.Cause(loading), err)
	}
	var notes []string
	for _, table := range tables {
		notes = append(notes, table.Notes...)
	}
	if err := os.WriteFile(filepath.Join(scratch, "notes"), []byte(strings.Join(notes, "\n")), 0o644); err != nil {
		return err
	}
	// A concurrent call may have loaded the same file first.
	if err := os.Rename(scratch, folder); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// tableName turns "Sales 2026.csv" into Sales_2026, which needs no quotes.
func tableName(path string) string {
	stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	name := strings.Join(strings.FieldsFunc(stem, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "_")
	if name == "" || unicode.IsDigit([]rune(name)[0]) || strings.HasPrefix(strings.ToLower(name), "sqlite_") {
		return "t_" + name
	}
	return name
}

func importOf(ctx context.Context, name string, table *sheets.Table) database.Import {
	return database.Import{Name: name, Columns: table.Columns, Rows: func(yield func([]database.Cell, error) bool) {
		for row, err := range table.Rows(ctx) {
			cells := make([]database.Cell, len(table.Columns))
			for i := 0; err == nil && i < len(cells); i++ {
				cells[i] = fromSheet(row.Cells[i])
			}
			if !yield(cells, err) {
				return
			}
		}
	}}
}

func fromSheet(cell sheets.Cell) database.Cell {
	switch cell.Kind {
	case sheets.Empty:
		return database.Cell{Null: true}
	case sheets.Number, sheets.Bool:
		format := byte('e')
		if math.Abs(cell.Number) < 1e18 {
			format = 'f' // whole numbers stay whole, as far as SQLite's integers reach
		}
		return database.Cell{Text: strconv.FormatFloat(cell.Number, format, -1, 64), Number: true}
	}
	return database.Cell{Text: cell.String()}
}

func dropOldImports(cache string) {
	entries, _ := os.ReadDir(cache)
	var folders []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			folders = append(folders, info)
		}
	}
	slices.SortFunc(folders, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range folders[min(len(folders), importsKept-1):] {
		_ = os.RemoveAll(filepath.Join(cache, old.Name()))
	}
}
