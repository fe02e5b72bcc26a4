// Package database runs SQL on PostgreSQL, MySQL and SQLite. A read runs in the
// database's own read-only mode, one statement at a time, whatever it says.
package database

import (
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

// bounded runs a statement under the timeout.
func bounded(ctx context.Context, run func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, Timeout, errTimeout)
	defer cancel()
	switch err := run(ctx); {
	case err == nil, errors.Is(err, ErrEnough):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return err
	}
}
