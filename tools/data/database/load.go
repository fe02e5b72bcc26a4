package database

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"remora/internal/panics"
)

const (
	loadTime = 5 * time.Minute
	// A batch is one INSERT. It ends with the row that takes it past either of these.
	batchValues, batchBytes = 2500, 1 << 20
)

// Load makes the database from the tables that fill gives to a Loader.
func (s SQLite) Load(ctx context.Context, fill func(*Loader) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, loadTime, errors.New("the file took too long to read into a database"))
	defer cancel()
	feed, out := io.Pipe()
	fed := make(chan error, 1)
	go func() {
		loader := &Loader{out: bufio.NewWriterSize(out, 256<<10)}
		fed <- panics.Catch(func() error { return cmp.Or(fill(loader), loader.out.Flush()) })
		out.Close()
	}()
	err := s.run(ctx, "load", "", feed, func([]Cell) error { return nil })
	feed.Close()
	// A bad row cuts the script's input short, so its error says more than the script's.
	if cause := <-fed; !errors.Is(cause, io.ErrClosedPipe) {
		return cmp.Or(cause, err)
	}
	return err
}

// Loader streams tables into a database. Each column gets the type of what it holds, so that year = '2024' matches.
// Give each row a value for every column, and end it with EndRow, which reports any failure.
type Loader struct {
	out   *bufio.Writer
	types []string
	// batch is the values of whole rows, as the items of a pickled list.
	batch               []byte
	values, column, row int
	extras              []extra
}

// extra is a text for one row, in a column that is added when it is first named.
type extra struct {
	Row          int
	Column, Text string
}

// The codes of Python's pickle format, which takes both sides half the time of JSON. A text is given by its length, so it cannot be read as codes.
const (
	pickleNone, pickleInt, pickleLong, pickleFloat, pickleText = 'N', 'J', 0x8a, 'G', 'X'
	pickleListStart, pickleListEnd                             = "(", "l."
)

// step is a line of the script's input that is not a batch.
type step struct {
	Table   string   `json:",omitempty"`
	Columns []string `json:",omitempty"`
	Extras  []extra  `json:",omitempty"`
	Types   []string `json:",omitempty"`
}

func (l *Loader) send(s step) error { return json.NewEncoder(l.out).Encode(s) }

// Begin starts a table, in place of any that has its name.
func (l *Loader) Begin(table string, columns []string) error {
	*l = Loader{out: l.out, types: make([]string, len(columns))}
	return l.send(step{Table: table, Columns: columns})
}

// Null adds an empty value.
func (l *Loader) Null() {
	l.batch = append(l.batch, pickleNone)
	l.column++
}

// Number adds a value. A whole one stays whole, as far as SQLite's integers reach.
func (l *Loader) Number(value float64) {
	kind := &l.types[l.column]
	switch whole := int64(value); {
	case float64(whole) != value || math.Abs(value) >= 1e18:
		l.batch, *kind = binary.BigEndian.AppendUint64(append(l.batch, pickleFloat), math.Float64bits(value)), "REAL"
	case whole == int64(int32(whole)):
		l.batch = binary.LittleEndian.AppendUint32(append(l.batch, pickleInt), uint32(whole))
	default:
		l.batch = binary.LittleEndian.AppendUint64(append(l.batch, pickleLong, 8), uint64(whole))
	}
	if *kind == "" {
		*kind = "INTEGER"
	}
	l.column++
}

// Text adds a value to a column that holds no numbers.
func (l *Loader) Text(value string) {
	if l.types[l.column] == "" {
		l.types[l.column] = "TEXT"
	}
	l.column++
	l.batch = append(binary.LittleEndian.AppendUint32(append(l.batch, pickleText), uint32(len(value))), value...)
}

// Extra gives the present row a text in a further column, which is empty in the rows that have none.
func (l *Loader) Extra(column, text string) {
	l.extras = append(l.extras, extra{l.row + 1, column, text})
}

// EndRow ends a row.
func (l *Loader) EndRow() error {
	l.values, l.column, l.row = l.values+l.column, 0, l.row+1
	if l.values < batchValues && len(l.batch) < batchBytes && len(l.extras) < batchValues {
		return nil
	}
	return l.flush()
}

func (l *Loader) flush() (err error) {
	if len(l.batch) > 0 {
		// A failure stays with the buffer, so the second write reports both.
		_, _ = fmt.Fprintf(l.out, "%d\n%s", len(pickleListStart)+len(l.batch)+len(pickleListEnd), pickleListStart)
		_, err = l.out.Write(append(l.batch, pickleListEnd...))
	}
	if len(l.extras) > 0 {
		err = cmp.Or(err, l.send(step{Extras: l.extras}))
	}
	l.batch, l.values, l.extras = l.batch[:0], 0, l.extras[:0]
	return err
}

// End ends a table. The columns at the indexes in mixed hold amounts in differing units,
// which are named in an extra column: a statement that adds them up without it is refused.
func (l *Loader) End(mixed []int) error {
	for _, column := range mixed {
		l.types[column] = "MIXED_UNITS " + l.types[column]
	}
	return cmp.Or(l.flush(), l.send(step{Types: l.types}))
}
