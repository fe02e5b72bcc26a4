package sheets

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remora/tools/office/internal/rich"
)

// findHeader looks at a sheet's first rows for titles, the header and the margin.
func (t *Table) findHeader(ctx context.Context) error {
	const lookahead = 50
	var rows []Row
	err := t.source(ctx, func(row Row) bool {
		rows = append(rows, Row{row.Number, slices.Clone(row.Cells)})
		return len(rows) < lookahead
	})
	if err != nil || len(rows) == 0 {
		return err
	}
	for isTitle(rows) {
		t.header = rows[0].Number
		t.note("Row %d is above the table: %.300s", t.header, strings.Join(filledValues(rows[0]), " | "))
		rows = rows[1:]
	}
	width := 0
	t.margin = mostColumns
	for _, row := range rows {
		width = max(width, len(row.Cells))
		t.margin = min(t.margin, slices.IndexFunc(row.Cells, func(c Cell) bool { return c.Kind != Empty }))
	}
	headings := make([]Cell, width)
	if isData(rows) {
		t.note("There is no header row, so columns go by their letters; data starts in row %d.", rows[0].Number)
	} else {
		t.header = rows[0].Number
		copy(headings, rows[0].Cells)
	}
	taken := map[string]bool{}
	for i := t.margin; i < width; i++ {
		heading := cmp.Or(strings.Join(strings.Fields(headings[i].String()), " "), ColumnName(i))
		name := heading
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprint(heading, "_", n)
		}
		taken[strings.ToLower(name)] = true
		t.Columns = append(t.Columns, name)
	}
	return nil
}

func filledValues(row Row) []string {
	filled := slices.DeleteFunc(slices.Clone(row.Cells), func(c Cell) bool { return c.Kind == Empty })
	return rich.Map(filled, Cell.String)
}

// isValue reports a number or a date, as opposed to a label. A year counts as a label, since it often heads a column.
func isValue(cell Cell) bool {
	if isDate(cell) {
		return true
	}
	if cell.Kind == Text {
		number, _ := readNumber(cell.Text)
		cell = number.first()
	}
	isYear := cell.Number >= 1900 && cell.Number <= 2100 && cell.Number == float64(int(cell.Number))
	return cell.Kind == Number && !isYear
}

func hasValue(row Row) bool { return slices.ContainsFunc(row.Cells, isValue) }

// isTitle reports whether the first row stands above the table.
func isTitle(rows []Row) bool {
	own := len(filledValues(rows[0]))
	next := slices.IndexFunc(rows, func(row Row) bool { return len(filledValues(row)) > own })
	if next < 0 || next > 10 {
		return false
	}
	if hasValue(rows[next]) {
		// A header with gaps is followed by data, but so is a lone title over a table with no header.
		return own == 1 && len(filledValues(rows[next])) > 2
	}
	if own > 1 && slices.ContainsFunc(rows[:next], func(row Row) bool { return len(row.Cells) >= len(rows[next].Cells) }) {
		return false
	}
	return 2*own <= len(filledValues(rows[next])) || slices.ContainsFunc(rows[next:], hasValue)
}

// isData reports whether the first row has values where the second has, and so is no header.
func isData(rows []Row) bool {
	first, second := rows[0].Cells, rows[min(1, len(rows)-1)].Cells
	dates, others := 0, 0
	for i := range min(len(first), len(second)) {
		switch {
		case !isValue(first[i]) && first[i].Kind == Text && isValue(second[i]):
			return false
		case isDate(first[i]) && !isDate(second[i]):
			dates++
		case isValue(first[i]):
			others++
		}
	}
	return others > 0 || dates == 1
}

func isDate(cell Cell) bool {
	date, _ := readDate(cell.Text)
	return cell.Kind == Date || date.first().Kind == Date
}
