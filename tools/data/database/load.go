package database

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"time"
)

const (
	loadTime  = 5 * time.Minute
	batchRows = 500
)

// Import is a table to be loaded.
type Import struct {
	Name    string
	Columns []string
	// Rows is read once. Each has a cell for every column.
	Rows iter.Seq2[[]Cell, error]
}

// Load makes the database from tables, streaming their rows. Each column gets the type of what it holds.
func (s SQLite) Load(ctx context.Context, tables []Import) error {
	ctx, cancel := context.WithTimeoutCause(ctx, loadTime, errors.New("the file took too long to read into a database"))
	defer cancel()
	feed, out := io.Pipe()
	fed := make(chan error, 1)
	go func() {
		fed <- writeTables(out, tables)
		out.Close()
	}()
	err := s.run(ctx, "load", "", feed, func([]Cell) error { return nil })
	feed.Close()
	// A fault in the file cuts the feed short, and explains the script's own complaint.
	if cause := <-fed; !errors.Is(cause, io.ErrClosedPipe) {
		return cmp.Or(cause, err)
	}
	return err
}

func writeTables(to io.Writer, tables []Import) error {
	out := bufio.NewWriterSize(to, 64<<10)
	encoder := json.NewEncoder(out)
	for _, table := range tables {
		if err := encoder.Encode(append([]string{table.Name}, table.Columns...)); err != nil {
			return err
		}
		batch := make([][]Cell, 0, batchRows)
		for row, err := range table.Rows {
			batch = append(batch, row)
			if err == nil && len(batch) == batchRows {
				batch, err = batch[:0], encoder.Encode(batch)
			}
			if err != nil {
				return err
			}
		}
		if len(batch) > 0 {
			_ = encoder.Encode(batch) // a failure sticks to the buffer
		}
		_, _ = out.WriteString("[]\n")
	}
	return out.Flush()
}
