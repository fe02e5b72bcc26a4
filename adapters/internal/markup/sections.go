package markup

import (
	"strings"

	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// Section is a stretch of a message. If it is one table, Text is its layout for want of a grid.
type Section struct {
	Text Text
	Rows [][]Text
	// Right marks the columns that are flush right.
	Right []bool
}

// Sections is Parse for a platform that can draw some tables itself: each
// top-level table that fits is a section of its own.
func Sections(source string, fits func(rows [][]Text) bool) []Section {
	raw := []byte(lineEnds.Replace(strings.ToValidUTF8(source, "\uFFFD")))
	var sections []Section
	w := &writer{source: raw}
	for node := markdown().Parse(text.NewReader(raw)).FirstChild(); node != nil; node = node.NextSibling() {
		if table, ok := node.(*east.Table); ok {
			if section := tableSection(table, raw); fits(section.Rows) {
				sections, w = append(sections, Section{Text: w.text()}, section), &writer{source: raw}
				continue
			}
		}
		w.gap(Look{}, 2)
		w.block(node, Look{})
	}
	if sections == nil && blank(w.text().String()) {
		return []Section{{Text: Parse(source)}}
	}
	return append(sections, Section{Text: w.text()})
}

func tableSection(table *east.Table, source []byte) (section Section) {
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []Text
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			w := &writer{source: source}
			w.inlines(cell, Look{})
			cells = append(cells, w.text())
		}
		section.Rows = append(section.Rows, cells)
	}
	for _, alignment := range table.Alignments {
		section.Right = append(section.Right, alignment == east.AlignRight)
	}
	w := &writer{source: source}
	w.table(table, Look{})
	section.Text = w.text()
	return section
}
