// Package database runs SQL on PostgreSQL, MySQL and SQLite. A read runs in the
// database's own read-only mode, one statement at a time, whatever it says.
package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"remora/approvals/sqltext"
)

// Timeout bounds one statement, and the reading of its rows.
const Timeout = time.Minute

// Source is a database. It holds no connection between calls.
type Source interface {
	Dialect() sqltext.Dialect
	// Read passes a statement's column names, then its rows, to the receiver.
	Read(ctx context.Context, statement string, to Receiver) error
	// Write runs statements, in one transaction where the database allows, and returns how many rows they changed.
	Write(ctx context.Context, statements string) (int64, error)
}

// Receiver takes a result as it arrives. Either method may return ErrEnough.
type Receiver interface {
	Columns(names []string) error
	Row(cells []Cell) error
}

// ErrEnough ends a Read early and is no failure.
var ErrEnough = errors.New("enough rows")

// Cell is a value as the database wrote it, so that no digit is lost.
type Cell struct {
	Text         string
	Null, Number bool
}

// Table is a Receiver that keeps the first Limit rows.
type Table struct {
	Limit int
	Names []string
	Rows  [][]Cell
	// More is set if the result had further rows.
	More bool
}

// Columns implements Receiver.
func (t *Table) Columns(names []string) error {
	t.Names = names
	return nil
}

// Row implements Receiver.
func (t *Table) Row(cells []Cell) error {
	t.More = len(t.Rows) == t.Limit
	if t.More {
		return ErrEnough
	}
	t.Rows = append(t.Rows, cells)
	return nil
}

// Quote makes one name, such as a table's, safe in a statement.
func Quote(dialect sqltext.Dialect, name string) string {
	mark := `"`
	if dialect == sqltext.MySQL {
		mark = "`"
	}
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

var errTimeout = fmt.Errorf("the statement ran past the limit of %s and was stopped", Timeout)

// withTimeout runs a statement under Timeout, and takes ErrEnough for success.
func withTimeout(ctx context.Context, run func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, Timeout, errTimeout)
	defer cancel()
	err := run(ctx)
	if err == nil || errors.Is(err, ErrEnough) {
		return nil
	}
	return cmp.Or(context.Cause(ctx), err)
}

// mostColumns bounds a schema's listing.
const mostColumns = 5000

// schemaQueries each list schema (empty for the usual one), table, column, type and a note on keys.
var schemaQueries = map[sqltext.Dialect]string{
	sqltext.PostgreSQL: `SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE n.nspname END, c.relname, a.attname, format_type(a.atttypid, a.atttypmod),
		(SELECT string_agg(CASE k.contype WHEN 'p' THEN 'primary key' ELSE 'references ' || k.confrelid::regclass END, ' ')
			FROM pg_constraint k WHERE k.conrelid = c.oid AND a.attnum = ANY(k.conkey) AND k.contype IN ('p', 'f'))
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE c.relkind IN ('r', 'v', 'm', 'p', 'f') AND NOT c.relispartition AND a.attnum > 0 AND NOT a.attisdropped
			AND n.nspname NOT IN ('pg_catalog', 'information_schema') AND has_column_privilege(c.oid, a.attnum, 'SELECT')
		ORDER BY 1, 2, a.attnum`,
	sqltext.MySQL: `SELECT '', c.table_name, c.column_name, c.column_type, concat_ws(' ', if(c.column_key = 'PRI', 'primary key', NULL),
		(SELECT concat('references ', min(k.referenced_table_name)) FROM information_schema.key_column_usage k
			WHERE k.table_schema = c.table_schema AND k.table_name = c.table_name AND k.column_name = c.column_name))
		FROM information_schema.columns c WHERE c.table_schema = database() ORDER BY c.table_name, c.ordinal_position`,
	sqltext.SQLite: `SELECT '', t.name, c.name, c.type, trim(CASE WHEN c.pk THEN 'primary key' ELSE '' END ||
		coalesce((SELECT ' references ' || k."table" FROM pragma_foreign_key_list(t.name) k WHERE k."from" = c.name), ''))
		FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type IN ('table', 'view') AND t.name NOT LIKE 'sqlite^_%' ESCAPE '^'
		ORDER BY t.name, c.cid`,
}

// Relation is a table or a view.
type Relation struct {
	Schema, Name string
	Columns      []Column
}

// Column is one of a Relation's. Keys says what it is a key of or to.
type Column struct{ Name, Type, Keys string }

// String is the relation's name as a person would write it.
func (r Relation) String() string {
	if r.Schema == "" {
		return r.Name
	}
	return r.Schema + "." + r.Name
}

// Quoted is the relation's name for a statement.
func (r Relation) Quoted(dialect sqltext.Dialect) string {
	if r.Schema == "" {
		return Quote(dialect, r.Name)
	}
	return Quote(dialect, r.Schema) + "." + Quote(dialect, r.Name)
}

// Schema lists a database's relations, and reports whether it had to leave some out.
func Schema(ctx context.Context, source Source) (relations []Relation, more bool, err error) {
	table := Table{Limit: mostColumns}
	err = source.Read(ctx, schemaQueries[source.Dialect()], &table)
	for _, row := range table.Rows {
		if n := len(relations); n == 0 || relations[n-1].Schema != row[0].Text || relations[n-1].Name != row[1].Text {
			relations = append(relations, Relation{Schema: row[0].Text, Name: row[1].Text})
		}
		last := &relations[len(relations)-1]
		last.Columns = append(last.Columns, Column{row[2].Text, row[3].Text, row[4].Text})
	}
	return relations, table.More, err
}
