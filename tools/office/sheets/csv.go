package sheets

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	largestCSV    = 1_000_000_000
	largestRecord = 4_000_000
)

// csvFile is delimited text and what is known of its dialect.
type csvFile struct {
	file    *io.SectionReader
	options Options
	// encoding is nil unless the options name one.
	encoding encoding.Encoding
	comma    rune
	// declared means that the first line is Excel's "sep=;".
	declared, bareQuotes, oldMac bool
	// fields is how many the latest row had, empty ones included.
	fields int
}

func openCSV(file *io.SectionReader, options Options) (*csvFile, error) {
	if file.Size() > largestCSV {
		return nil, fmt.Errorf("the file is too large: the limit is %s", humanize.Bytes(largestCSV))
	}
	named, err := htmlindex.Get(options.Encoding)
	if err != nil && options.Encoding != "" {
		return nil, fmt.Errorf("the encoding %q is unknown", options.Encoding)
	}
	f := &csvFile{file: file, options: options, encoding: named}
	head, err := io.ReadAll(io.LimitReader(f.text(), 64<<10))
	switch start := bytes.ToLower(bytes.TrimSpace(head)); {
	case bytes.IndexByte(head, 0) >= 0 || bytes.HasPrefix(start, []byte("%pdf-")):
		return nil, errors.New("it has NUL bytes, so it is neither xlsx nor CSV text; if it is UTF-16 with no byte order mark, set encoding to utf-16")
	case err != nil:
		return nil, explainCSV(err)
	case len(start) == 0:
		return nil, errors.New("the file is empty")
	case slices.ContainsFunc([]string{"<?xml", "<html", "<!doctype", "<table"}, func(tag string) bool { return bytes.HasPrefix(start, []byte(tag)) }):
		return nil, errors.New("this is HTML or XML, not xlsx or CSV; use read_file")
	case len(start) > 4 && bytes.HasPrefix(start, []byte("sep=")):
		f.comma, f.declared = rune(start[4]), true
	}
	f.oldMac = bytes.Count(head, []byte("\r")) > 2*bytes.Count(head, []byte("\n"))
	if f.oldMac {
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	f.comma = cmp.Or(f.comma, delimiter(head))
	return f, nil
}

func (f *csvFile) text() io.Reader {
	decoder := encoding.UTF8Validator
	if f.encoding != nil {
		decoder = f.encoding.NewDecoder()
	}
	return transform.NewReader(bufio.NewReaderSize(io.NewSectionReader(f.file, 0, f.file.Size()), 64<<10), unicode.BOMOverride(decoder))
}

// delimiter picks the one that splits the most lines alike. Commas come last, since they also occur in values.
func delimiter(head []byte) rune {
	best, most := ',', 0
	for _, comma := range "\t;|," {
		records := csv.NewReader(bytes.NewReader(head))
		records.Comma, records.FieldsPerRecord, records.LazyQuotes, records.TrimLeadingSpace = comma, -1, true, comma != '\t'
		lines, _ := records.ReadAll() // lazy quotes leave nothing to fail
		widths := map[int]int{}
		for _, line := range lines {
			widths[len(line)]++
			if len(line) > 1 && widths[len(line)] > most && 4*widths[len(line)] > len(lines) {
				best, most = comma, widths[len(line)]
			}
		}
	}
	return best
}

func explainCSV(err error) error {
	switch parse, isParse := errors.AsType[*csv.ParseError](err); {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return errors.New("the text's encoding is not UTF-8; set encoding (such as windows-1252, windows-1251, windows-1256 or gbk), or ask for it saved as CSV UTF-8")
	case isParse:
		return fmt.Errorf("line %d has a quote that is misplaced or never closed, so the file may be truncated: %w", parse.StartLine, parse.Err)
	}
	return err
}

// boundedReader keeps one record from filling memory, and mends lone carriage returns.
type boundedReader struct {
	io.Reader
	oldMac bool
	read   int
}

func (l *boundedReader) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	l.read += n
	if l.read > largestRecord {
		return 0, fmt.Errorf("a row is over the limit of %s; a quote may be unclosed", humanize.Bytes(largestRecord))
	}
	if l.oldMac {
		copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	}
	return n, err
}

// rows is the source of untyped rows.
func (f *csvFile) rows(ctx context.Context, visit func(Row) bool) error {
	lines := &boundedReader{Reader: f.text(), oldMac: f.oldMac}
	records := csv.NewReader(lines)
	records.Comma, records.FieldsPerRecord, records.ReuseRecord = f.comma, -1, true
	records.LazyQuotes, records.TrimLeadingSpace = f.bareQuotes, f.comma != '\t'
	var cells []Cell
	for skip := f.declared; ctx.Err() == nil; skip = false {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return explainCSV(err)
		}
		if len(record) > mostColumns {
			return errTooWide
		}
		lines.read = 0
		cells = cells[:0]
		for i, field := range record {
			field = strings.TrimSpace(field)
			if field != "" {
				cells = setCell(cells, i, TextCell(field))
			}
		}
		if skip || len(cells) == 0 || len(record) == 1 && strings.HasPrefix(record[0], "```") { // a fence comes with text pasted from a chat
			continue
		}
		f.fields = len(record)
		if line, _ := records.FieldPos(0); !visit(Row{line, cells}) {
			return nil
		}
	}
	return ctx.Err()
}

// setCell puts a cell at an index, with empty ones before it.
func setCell(cells []Cell, index int, cell Cell) []Cell {
	for len(cells) <= index {
		cells = append(cells, Cell{})
	}
	cells[index] = cell
	return cells
}

// table reads the whole file once, since the last row may be the one that shows how dates are spelled.
func (f *csvFile) table(ctx context.Context) (*Table, error) {
	t := &Table{source: f.rows}
	columns, headings, err := f.learnColumns(ctx, t)
	if errors.Is(err, csv.ErrBareQuote) && !f.bareQuotes {
		f.bareQuotes = true // as in 5" nails
		return f.table(ctx)
	} else if err != nil {
		return nil, err
	}
	decimal := slices.Index([]string{"point", "comma"}, f.options.Decimal)
	order := slices.Index([]string{"dmy", "mdy"}, f.options.DateOrder)
	if decimal == undecided {
		if f.comma == ',' {
			decimal = 0
		}
		decimal = commonConvention(columns, func(c column) tally { return c.numbers }, decimal)
	}
	if order == undecided {
		order = commonConvention(columns, func(c column) tally { return c.dates }, undecided)
	}
	for i, name := range t.Columns {
		columns[t.margin+i].decide(t, name, decimal, order)
	}
	t.source = func(ctx context.Context, visit func(Row) bool) error {
		return f.rows(ctx, func(row Row) bool {
			if len(headings) > 1 && slices.Equal(row.Cells, headings) {
				return true
			}
			for i := t.margin; i < min(len(row.Cells), len(columns)); i++ {
				if row.Cells[i].Kind == Text {
					row.Cells[i] = columns[i].read(row.Cells[i].Text)
				}
			}
			return visit(row)
		})
	}
	return t, nil
}

func (f *csvFile) learnColumns(ctx context.Context, t *Table) (columns []column, headings []Cell, err error) {
	if err := t.findHeader(ctx); err != nil {
		return nil, nil, err
	}
	columns = make([]column, t.margin+len(t.Columns))
	var ragged error
	var notedWide, notedShort bool
	err = f.rows(ctx, func(row Row) bool {
		switch {
		case row.Number == t.header:
			headings = slices.Clone(row.Cells)
		case row.Number < t.header || len(headings) > 1 && slices.Equal(row.Cells, headings):
		case len(row.Cells) > len(columns):
			ragged = fmt.Errorf("line %d has %d values for %d columns; a value with %q in it needs quotes", row.Number, len(row.Cells), len(columns), f.comma)
		default:
			if headings != nil && len(row.Cells) > len(headings) && !notedWide {
				notedWide = true
				t.note("Line %d has more values than the header has names; if a value has an unquoted %q, its columns are shifted.", row.Number, f.comma)
			}
			if f.fields < len(headings) && !notedShort {
				notedShort = true
				t.note("Line %d has only %d of %d values: it may be a remark, or cut short.", row.Number, f.fields, len(headings))
			}
			for i, cell := range row.Cells {
				if cell.Kind == Text {
					columns[i].learn(cell.Text)
				}
			}
		}
		return ragged == nil
	})
	return columns, headings, cmp.Or(err, ragged)
}
