package rich

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// Square pads rows to one length.
func Square[T any](rows [][]T) [][]T {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	if width == 0 {
		return nil
	}
	for i, row := range rows {
		rows[i] = append(row, make([]T, width-len(row))...)
	}
	return rows
}

// Cells turns texts into a table's rows, through Plain or Inline.
func Cells(rows [][]string, read func(string) Line) (cells [][]Line) {
	for _, row := range Square(rows) {
		var lines []Line
		for _, text := range row {
			lines = append(lines, read(text))
		}
		cells = append(cells, lines)
	}
	return cells
}

var inCell = strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>", "\r", "<br>")

// MarkdownTable sets rows, the first as the header.
func MarkdownTable(rows [][]string) string {
	var table strings.Builder
	for i, row := range Square(rows) {
		for _, cell := range row {
			table.WriteString("| " + inCell.Replace(cell) + " ")
		}
		table.WriteString("|\n")
		if i == 0 {
			table.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return strings.TrimSuffix(table.String(), "\n")
}

// Markdown spells a line for a reader; its text is not escaped.
func (l Line) Markdown() string {
	var out strings.Builder
	for _, span := range l {
		core := strings.TrimSpace(span.Text)
		marked := core
		for mark, on := range slices.All([]bool{span.Code, span.Strike, span.Italic, span.Bold}) {
			if sign := []string{"`", "~~", "*", "**"}[mark]; on && core != "" {
				marked = sign + marked + sign
			}
		}
		if span.Link != "" && core != "" && span.Link != core {
			marked = "[" + marked + "](" + span.Link + ")"
		}
		out.WriteString(strings.Replace(span.Text, core, marked, 1))
	}
	return strings.TrimSpace(out.String())
}

// Numeric reports whether a column holds figures under its header, and so is set flush right.
func Numeric(rows [][]Line, column int) bool {
	figures, filled := 0, 0
	for _, row := range rows[1:] {
		text := row[column].String()
		if text != "" {
			filled++
		}
		if strings.ContainsFunc(text, unicode.IsDigit) && !strings.ContainsFunc(strings.TrimRight(text, "kKMB"), unicode.IsLetter) {
			figures++
		}
	}
	return 3*figures > 2*filled
}

// Widths shares a width among columns: each gets room for its longest word, and the wordy ones more.
func Widths(rows [][]Line, total int) []int {
	const padding, wordy, longestWord = 4, 36, 18
	needs, sum := make([]int, len(rows[0])), 0
	for column := range needs {
		for _, row := range rows {
			text := row[column].String()
			width := min(uniseg.StringWidth(text), wordy+longestWord)
			needs[column] = max(needs[column], min(width, 10+width/3)+padding)
			for word := range strings.FieldsSeq(text) {
				needs[column] = max(needs[column], min(uniseg.StringWidth(word), longestWord)+padding)
			}
		}
		sum += needs[column]
	}
	for column, need := range needs {
		needs[column] = total * need / sum
	}
	return needs
}
