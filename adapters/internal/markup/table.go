package markup

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	east "github.com/yuin/goldmark/extension/ast"
)

// widestTable is in columns of a monospace font. A phone wraps anything wider into a jumble.
const widestTable = 60

// cells returns a table's rows, and which columns are flush right.
func (w *writer) cells(table *east.Table, look Look) (rows [][]Text, right []bool) {
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []Text
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			inner := &writer{source: w.source}
			inner.inlines(cell, look)
			cells = append(cells, inner.text())
		}
		rows = append(rows, cells)
	}
	for _, alignment := range table.Alignments {
		right = append(right, alignment == east.AlignRight)
	}
	return rows, right
}

// table writes aligned columns. If those would be too wide or lose a link, it writes each row as "heading: value" lines.
func (w *writer) table(table *east.Table, look Look) {
	cells, right := w.cells(table, look)
	rows, linked := make([][]string, len(cells)), false
	for i, row := range cells {
		for _, cell := range row {
			rows[i] = append(rows[i], cell.String())
			linked = linked || slices.ContainsFunc(cell, func(s Span) bool { return s.Link != "" })
		}
	}
	if aligned, width := align(rows, right); len(rows) == 1 || width <= widestTable && !linked {
		w.code(look, "", aligned)
		return
	}
	for _, row := range cells[1:] {
		for i, cell := range row {
			if i < len(cells[0]) && len(cells[0][i]) > 0 {
				w.copy(cells[0][i], Bold)
				w.write(look, ": ")
			}
			w.copy(cell, 0)
			w.gap(look, 1)
		}
		w.owed = 0
		w.gap(look, 2)
	}
	w.owed = 0
}

// align lays rows out in columns for a monospace font, with a rule under the first.
// Columns marked in right are flush right.
func align(rows [][]string, right []bool) (text string, width int) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}
	var rule, lines []string
	for _, width := range widths {
		rule = append(rule, strings.Repeat("-", width))
	}
	for _, row := range slices.Insert(slices.Clone(rows), min(1, len(rows)), rule) {
		padded := make([]string, len(row))
		for i, cell := range row {
			pad := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
			padded[i] = cell + pad
			if i < len(right) && right[i] {
				padded[i] = pad + cell
			}
		}
		lines = append(lines, strings.TrimRight(strings.Join(padded, "  "), " "))
	}
	return strings.Join(lines, "\n"), len(strings.Join(rule, "  "))
}
