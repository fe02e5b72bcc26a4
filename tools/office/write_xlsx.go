package office

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remora/approvals"
	"remora/tools"
	"remora/tools/office/internal/formula"
	"remora/tools/office/internal/rich"
	"remora/tools/office/sheets"
)

type xlsxInput struct {
	Path   string       `json:"path"`
	Sheets []sheetInput `json:"sheets" min:"1" max:"100"`
	RTL    *bool        `json:"rtl,omitempty" jsonschema:"default: detected"`
}

type sheetInput struct {
	Name    string          `json:"name,omitempty"`
	Rows    grid            `json:"rows,omitempty" items:"string,number,boolean,null" jsonschema:"row 1 is the header; =B2*C2 is a formula, 2024-01-31 a date; a leading ' keeps text as it is"`
	Source  string          `json:"source,omitempty" jsonschema:"a CSV or xlsx file to copy, in place of rows"`
	Totals  json.RawMessage `json:"totals,omitempty" types:"boolean,array" items:"string" jsonschema:"adds a row of sums: true, or the columns to sum"`
	Formats json.RawMessage `json:"numberFormats,omitempty" types:"object,array" items:"string,null" jsonschema:"by column, such as {\"Price\": \"#,##0.00\"}"`
}

func init() {
	tools.Register(tools.Spec[xlsxInput]{
		Name: "write_xlsx", Capability: capability, Risk: approvals.Low, Repeatable: true,
		Description: "Write an Excel workbook, with a styled, filtered and frozen header on each sheet.",
		Run:         writeXlsx,
	})
}

func writeXlsx(ctx context.Context, env *tools.Env, in xlsxInput) (tools.Result, error) {
	rel, err := destination(env, in.Path, ".xlsx")
	if err != nil {
		return tools.Result{}, err
	}
	from := &sources{ctx: ctx, env: env}
	drafts, grids := make([]draft, len(in.Sheets)), make([]formula.Sheet, len(in.Sheets))
	for i, given := range in.Sheets {
		if drafts[i], err = given.draft(from, i); err != nil {
			return tools.Result{}, fmt.Errorf("sheets[%d]: %w", i, err)
		}
		grids[i] = drafts[i].Sheet
	}
	warnings, err := formula.Compute(ctx, grids)
	if err != nil {
		return tools.Result{}, err
	}
	var finished []sheets.Sheet
	for _, d := range drafts {
		finished = append(finished, d.finish(in.RTL))
	}
	var out bytes.Buffer
	if err := sheets.Write(&out, finished...); err != nil {
		return tools.Result{}, err
	}
	result, err := deliver(env, rel, out.Bytes(), append(from.notes, warnings...)...)
	result.Outside = len(from.notes) > 0 // they quote the source
	return result, err
}

func (in sheetInput) draft(from *sources, index int) (d draft, err error) {
	d.Name = sheets.SheetName(in.Name, index)
	switch {
	case (in.Source == "") == (len(in.Rows) == 0):
		return d, errors.New("give either rows or source")
	case in.Source != "":
		d.Rows, err = from.sheet(in.Source)
	default:
		d.Rows = in.Rows.cells()
	}
	d.Rows = rich.Square(d.Rows)
	if len(d.Rows) == 0 {
		return d, cmp.Or(err, errors.New("there are no cells"))
	}
	if err := d.setFormats(in.Formats); err != nil {
		return d, err
	}
	err = d.addTotals(in.Totals)
	return d, err
}

// cells types what a model wrote. Quoted numbers become numbers unless their column has codes such as 007.
func (g grid) cells() [][]sheets.Cell {
	rows, coded := make([][]sheets.Cell, len(g)), map[int]bool{}
	for r, row := range g {
		for c, raw := range row {
			cell := cellOf(raw)
			coded[c] = coded[c] || r > 0 && cell.Text != "" && strings.Trim(cell.Text, "+0123456789") == "" && sheets.Guess(cell.Text).Kind == sheets.Text
			rows[r] = append(rows[r], cell)
		}
	}
	for _, row := range rows[1:] {
		for c, cell := range row {
			switch guess := sheets.Guess(cell.Text); {
			case len(cell.Text) < 1:
			case cell.Text[0] == '=' && len(cell.Text) > 1:
				row[c] = sheets.Cell{Formula: cell.Text[1:]}
			case cell.Text[0] == '\'' && strings.IndexAny(cell.Text[1:], "=+-@0123456789") == 0:
				row[c].Text = cell.Text[1:]
			case guess.Kind == sheets.Date || !coded[c]:
				row[c] = guess
			}
		}
	}
	return rows
}

// sheet copies a file's first table. Its text stays text.
func (s *sources) sheet(path string) ([][]sheets.Cell, error) {
	const mostCells = 300_000
	file, err := s.env.Workspace.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	book, err := sheets.Open(file, sheets.Options{})
	if err != nil {
		return nil, err
	}
	table, err := book.Table(s.ctx, "")
	if err != nil {
		return nil, err
	}
	rows, width := make([][]sheets.Cell, 1), 0
	for _, name := range table.Columns {
		rows[0] = append(rows[0], sheets.Cell{Kind: sheets.Text, Text: name})
	}
	for row, err := range table.Rows(s.ctx) {
		width = max(width, len(row.Cells))
		if err != nil || width*len(rows) > mostCells {
			return nil, cmp.Or(err, fmt.Errorf("%s has over 300,000 cells; export it with query and save_as", path))
		}
		rows = append(rows, slices.Clone(row.Cells))
	}
	s.notes = append(s.notes, table.Notes...)
	return rows, nil
}
