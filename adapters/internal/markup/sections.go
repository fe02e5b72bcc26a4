package markup

import (
	"strings"

	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// Section is a stretch of a message. If it is one table it has Rows, and Text lays them out for where no grid can be drawn.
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
			if rows, right := w.cells(table, Look{}); fits(rows) {
				alone := &writer{source: raw}
				alone.table(table, Look{})
				sections = append(sections, Section{Text: w.text()}, Section{alone.text(), rows, right})
				w = &writer{source: raw}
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
