package sheets

import (
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remora/tools/office/ooxml"
)

// Options say how to read an ambiguous CSV file. Embed them in a tool's input: notes and errors refer to them by these names.
type Options struct {
	DateOrder string `json:"date_order,omitempty" enum:"dmy,mdy" jsonschema:"for a CSV whose dates are ambiguous"`
	Decimal   string `json:"decimal,omitempty" enum:"point,comma" jsonschema:"for a CSV whose numbers are ambiguous"`
	Encoding  string `json:"encoding,omitempty" jsonschema:"for a CSV that is not Unicode, such as windows-1252"`
}

// Book is an xlsx workbook, or a CSV file as a book of one sheet.
type Book struct {
	// Sheets are the names in order; Hidden are those of them that a spreadsheet does not show.
	Sheets, Hidden []string

	name  string
	table func(ctx context.Context, index int) (*Table, error)
}

// Open reads a file, which must stay open, as xlsx or CSV according to its content. Errors start with its name.
func Open(file *os.File, options Options) (*Book, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	book := &Book{name: info.Name()}
	if ooxml.IsContainer(file) {
		return book, book.explain(openWorkbook(book, file, info.Size()))
	}
	book.Sheets = []string{strings.TrimSuffix(book.name, filepath.Ext(book.name))}
	text, err := openCSV(io.NewSectionReader(file, 0, info.Size()), options)
	book.table = func(ctx context.Context, _ int) (*Table, error) { return text.table(ctx) }
	return book, book.explain(err)
}

func (b *Book) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", b.name, err)
}

// Table finds the table in a sheet or, with no name, in the first visible one.
func (b *Book) Table(ctx context.Context, sheet string) (*Table, error) {
	index := slices.IndexFunc(b.Sheets, func(name string) bool {
		return strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(sheet)) || sheet == "" && !slices.Contains(b.Hidden, name)
	})
	if index < 0 {
		return nil, b.explain(fmt.Errorf("there is no sheet %q; it has %q", sheet, b.Sheets))
	}
	table, err := b.table(ctx, index)
	if err != nil {
		return nil, b.explain(err)
	}
	table.Name, table.book = b.Sheets[index], b
	return table, nil
}

// Row is a row that is not empty. Number counts from 1, as a spreadsheet or an editor does.
type Row struct {
	Number int
	Cells  []Cell
}

// Table is a sheet's header and the rows under it.
type Table struct {
	Name string
	// Columns are distinct, whatever their case, and not empty: one with no heading has its letter. An empty sheet has none.
	Columns []string
	// Notes say what was skipped, assumed or left as text. Show them with any result; reading Rows may add some.
	Notes []string

	book *Book
	// source reads the sheet from its top. It reuses each row's cells.
	source func(ctx context.Context, visit func(Row) bool) error
	// header is the last row that is not data, and margin the number of empty columns before the table.
	header, margin int
}

func (t *Table) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(t.Notes, note) {
		t.Notes = append(t.Notes, note)
	}
}

// Rows reads the data, from the start each time. A row has a cell for each of Columns, and in
// an xlsx file may have stray ones beyond. Its Cells are valid until the next row.
func (t *Table) Rows(ctx context.Context) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var cells []Cell
		more := true
		err := t.source(ctx, func(row Row) bool {
			if row.Number <= t.header {
				return true
			}
			margin := min(t.margin, len(row.Cells))
			cells = append(cells[:0], row.Cells[margin:]...)
			for len(cells) < len(t.Columns) {
				cells = append(cells, Cell{})
			}
			for _, stray := range row.Cells[:margin] {
				if stray.Kind != Empty {
					cells = append(cells, stray)
				}
			}
			if isTotal(cells[0].Text) && len(t.Notes) < mostNotes {
				t.note("Row %d (%.40q) looks like a total: leave it out of sums.", row.Number, cells[0].Text)
			}
			more = yield(Row{row.Number, cells}, nil)
			return more
		})
		if err != nil && more {
			yield(Row{}, t.book.explain(err))
		}
	}
}

const mostNotes = 20

func isTotal(label string) bool {
	return slices.ContainsFunc([]string{"total", "totals", "grand total", "subtotal", "sum", "итого", "всего", "جمع", "جمع کل", "合计", "总计"},
		func(word string) bool { return strings.EqualFold(word, strings.TrimSuffix(label, ":")) })
}
