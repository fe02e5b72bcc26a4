// Package formula works out the results that a workbook caches for its formulas. Phones'
// previews show only those; a spreadsheet program computes everything again on opening.
package formula

import (
	"context"
	"fmt"
	"math"
	"strings"

	"remora/tools/office/sheets"
)

// Sheet is a grid of cells, from A1.
type Sheet struct {
	Name string
	Rows [][]sheets.Cell
}

// fault is an error value, which flows through formulas as it does in a spreadsheet.
type fault string

const (
	divideByZero, notFound, badValue, badNumber fault = "#DIV/0!", "#N/A", "#VALUE!", "#NUM!"
	// unknown stands for what this package cannot compute. Not even IFERROR catches it.
	unknown fault = "?"
)

type value struct {
	sheets.Cell
	fault fault
}

var unsupported = value{fault: unknown}

// grid is a range's values by rows. A single value is a grid of one.
type grid struct {
	width  int
	values []value
}

func single(v value) grid { return grid{1, []value{v}} }

func number(n float64) value {
	if n == 0 {
		n = 0 // never minus zero
	}
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return value{fault: badNumber}
	}
	return value{Cell: sheets.Cell{Kind: sheets.Number, Number: n}}
}

func text(s string) value {
	if len(s) > 32_767 {
		return unsupported
	}
	return value{Cell: sheets.TextCell(s)}
}

func boolean(b bool) value {
	v := value{Cell: sheets.Cell{Kind: sheets.Bool}}
	if b {
		v.Number = 1
	}
	return v
}

type address struct{ sheet, row, column int }

type book struct {
	ctx    context.Context
	sheets []Sheet
	// results holds nil for a cell that is being worked out.
	results  map[address]*value
	warnings []string
	err      error
}

// Compute gives each formula's cell its result. It fails on a formula that no spreadsheet
// would accept, and warns of error values and of results that it has left to the spreadsheet.
func Compute(ctx context.Context, all []Sheet) (warnings []string, err error) {
	b := &book{ctx: ctx, sheets: all, results: map[address]*value{}}
	for s, sheet := range all {
		for r, row := range sheet.Rows {
			for c := range row {
				b.value(address{s, r, c})
			}
		}
	}
	return b.warnings, b.err
}

func (b *book) name(at address) string {
	return fmt.Sprintf("%s!%s%d", b.sheets[at.sheet].Name, sheets.ColumnName(at.column), at.row+1)
}

func (b *book) value(at address) value {
	rows := b.sheets[at.sheet].Rows
	if at.row >= len(rows) || at.column >= len(rows[at.row]) {
		return value{}
	}
	cell := &rows[at.row][at.column]
	if cell.Formula == "" {
		return value{Cell: *cell}
	}
	result, begun := b.results[at]
	switch {
	case result != nil:
		return *result
	case b.err == nil && begun:
		b.err = fmt.Errorf("the formula in %s depends on itself; the header is row 1", b.name(at))
	case b.err == nil:
		b.err = b.ctx.Err()
	}
	if b.err != nil {
		return unsupported
	}
	b.results[at] = nil
	p := &parser{book: b, sheet: at.sheet, tokens: tokenPattern().FindAllString(cell.Formula, -1)}
	v := p.formula()
	if p.err != nil && b.err == nil {
		b.err = fmt.Errorf("the formula =%.200s in %s is not valid: %w. To write it as text, start it with '", cell.Formula, b.name(at), p.err)
	}
	switch {
	case v.fault == unknown:
		v.Cell = sheets.Cell{}
		b.warnings = append(b.warnings, b.name(at)+" shows its result only once a spreadsheet program opens the file.")
	case v.fault != "":
		v.Cell = sheets.TextCell(string(v.fault))
		b.warnings = append(b.warnings, b.name(at)+" gives "+string(v.fault))
	case v.Kind == sheets.Empty:
		v = number(0)
	}
	v.Formula = ""
	b.results[at] = &v
	*cell = v.Cell
	cell.Formula = strings.Join(p.tokens, "")
	return v
}
