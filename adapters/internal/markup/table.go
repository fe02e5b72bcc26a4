package markup

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	east "github.com/yuin/goldmark/extension/ast"
)

// widestTable is in columns of a monospace font. A phone wraps anything wider into a jumble.
const widestTable = 60

// cells returns a table's rows, each with a cell for every column, and which columns are flush right.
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
	rows, right := w.cells(table, look)
	spans := slices.Concat(slices.Concat(rows...)...)
	linked := slices.ContainsFunc(spans, func(s Span) bool { return s.Link != "" })
	if aligned, width := align(rows, right); len(rows) == 1 || width <= widestTable && !linked {
		w.code(look, "", aligned)
		return
	}
	for _, row := range rows[1:] {
		for i, cell := range row {
			if heading := rows[0][i]; len(heading) > 0 {
				w.copy(heading, Bold)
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
func align(rows [][]Text, right []bool) (text string, width int) {
	widths := make([]int, len(right))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(cell.String()))
		}
	}
	var rule, lines []string
	for _, width := range widths {
		rule = append(rule, strings.Repeat("-", width))
	}
	for _, row := range rows {
		padded := make([]string, len(row))
		for i, cell := range row {
			pad := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell.String()))
			padded[i] = cell.String() + pad
			if right[i] {
				padded[i] = pad + cell.String()
			}
		}
		lines = append(lines, strings.TrimRight(strings.Join(padded, "  "), " "))
	}
	dashes := strings.Join(rule, "  ")
	return strings.Join(slices.Insert(lines, 1, strings.TrimRight(dashes, " ")), "\n"), len(dashes)
}
