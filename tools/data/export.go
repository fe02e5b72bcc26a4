package data

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"remora/tools/data/database"
	"remora/tools/office/sheets"
)

// export is a database.Receiver that spools rows on disk, and at close writes them as a file at path.
type export struct {
	path  string
	write exporter
	names []string
	spool *os.File
	out   *bufio.Writer
}

type rowSeq = iter.Seq2[[]database.Cell, error]

type exporter func(to io.Writer, names []string, rows rowSeq) error

var exporters = map[string]exporter{".csv": writeCSV, ".xlsx": writeXLSX, ".json": writeJSON}

// newExport readies an export in a scratch folder, in the format that name's ending asks for.
func newExport(scratch, name string) (*export, error) {
	write := exporters[strings.ToLower(filepath.Ext(name))]
	if write == nil {
		return nil, fmt.Errorf("%q must be a Python name or end in .csv, .xlsx or .json", name)
	}
	return exportAs(scratch, write)
}

func exportAs(scratch string, write exporter) (e *export, err error) {
	e = &export{path: filepath.Join(scratch, "export"), write: write}
	e.spool, err = os.Create(filepath.Join(scratch, "rows"))
	e.out = bufio.NewWriter(e.spool)
	return e, err
}

func (e *export) Columns(names []string) error {
	e.names = names
	return nil
}

func (e *export) Row(cells []database.Cell) error { return json.NewEncoder(e.out).Encode(cells) }

func (e *export) close() error {
	defer e.spool.Close()
	if err := e.out.Flush(); err != nil || e.names == nil {
		return err
	}
	file, err := os.Create(e.path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	return errors.Join(e.write(out, e.names, e.rows), out.Flush(), file.Close())
}

func (e *export) rows(yield func([]database.Cell, error) bool) {
	for decoder := json.NewDecoder(io.NewSectionReader(e.spool, 0, 1<<62)); decoder.More(); {
		var cells []database.Cell
		if err := decoder.Decode(&cells); !yield(cells, err) || err != nil {
			return
		}
	}
}

// writeCSV starts with the mark by which Excel knows UTF-8, and keeps text from being run as a formula.
func writeCSV(to io.Writer, names []string, rows rowSeq) error {
	_, _ = io.WriteString(to, "\uFEFF") // a failure sticks to the buffer
	out := csv.NewWriter(to)
	text := func(s string) string {
		if s != "" && strings.ContainsRune("=+-@\t\r", rune(s[0])) {
			return "'" + s
		}
		return s
	}
	record := make([]string, len(names))
	for i, name := range names {
		record[i] = text(name)
	}
	_ = out.Write(record)
	for row, err := range rows {
		if err != nil {
			return err
		}
		for i, cell := range row {
			record[i] = cell.Text
			if !cell.Number {
				record[i] = text(cell.Text)
			}
		}
		_ = out.Write(record)
	}
	out.Flush()
	return out.Error()
}

func writeXLSX(to io.Writer, names []string, rows rowSeq) error {
	return sheets.Write(to, sheets.Sheet{Name: "Result", Columns: names, Rows: func(yield func([]sheets.Cell, error) bool) {
		for row, err := range rows {
			cells := make([]sheets.Cell, len(row))
			for i, cell := range row {
				// A text column's digits, such as a postcode, stay text.
				cells[i] = sheets.Guess(cell.Text)
				if !cell.Null && !cell.Number && cells[i].Kind != sheets.Date {
					cells[i] = sheets.Cell{Kind: sheets.Text, Text: cell.Text}
				}
			}
			if !yield(cells, err) {
				return
			}
		}
	}})
}

// writeJSON gives an array of objects, with the columns in their order.
func writeJSON(to io.Writer, names []string, rows rowSeq) error {
	separator := "["
	for row, err := range rows {
		if err != nil {
			return err
		}
		fields := make([]string, len(row))
		for i, cell := range row {
			name, _ := json.Marshal(names[i])
			value, _ := cell.MarshalJSON()
			fields[i] = string(name) + ": " + string(value)
		}
		fmt.Fprintf(to, "%s\n{%s}", separator, strings.Join(fields, ", "))
		separator = ","
	}
	_, err := io.WriteString(to, strings.TrimPrefix(separator, ",")+"\n]\n")
	return err
}
