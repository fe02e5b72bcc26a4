package pptx

import (
	"errors"
	"slices"

	"remora/tools/office/internal/rich"
	"remora/tools/office/ooxml"
)

const cellPadding = 7

// table continues on further slides, under its header, when it is too long for one.
func (w *writer) table(rows [][]rich.Line) pane {
	if w.RTL {
		// The columns themselves are reversed, since not every viewer follows a table's direction.
		rows = slices.Clone(rows)
		for i := range rows {
			rows[i] = slices.Clone(rows[i])
			slices.Reverse(rows[i])
		}
	}
	return func(at box) (pages []shape, err error) {
		widths := rich.Widths(rows, at.w)
		rowHeight := func(row, size int) (tallest int) {
			for column, cell := range rows[row] {
				tallest = max(tallest, textHeight(cell.String(), size, widths[column]-2*cellPadding-size/2))
			}
			return tallest + size*3/4
		}
		// With many columns the type starts smaller, so that words are not broken.
		largest := min(max(at.w/len(widths)/14*2, 10), 20)
		size, ends, ok := paginate(len(rows)-1, largest, min(largest, 14), func(size int) int { return at.h - rowHeight(0, size) }, func(i, size int) int { return rowHeight(i+1, size) })
		if !ok || at.w/len(widths) < 40 {
			return nil, errors.New("the table has too many columns, or a row too long, for a slide; shorten or split it")
		}
		from := 0
		for _, end := range ends {
			shown := []int{0}
			for ; from < end; from++ {
				shown = append(shown, from+1)
			}
			pages = append(pages, func(part string) ooxml.XML {
				var table ooxml.Builder
				table.Add(`<a:tbl><a:tblPr firstRow="1" bandRow="1"><a:tableStyleId>%s</a:tableStyleId></a:tblPr><a:tblGrid>`, tableStyle)
				for _, width := range widths {
					table.Add(`<a:gridCol w="%d"/>`, width*emu)
				}
				table.Add(`</a:tblGrid>`)
				at.h = 0
				for i, row := range shown {
					at.h += rowHeight(row, size)
					table.Add(`<a:tr h="%d">%s</a:tr>`, rowHeight(row, size)*emu, w.cells(part, rows, row, i, size))
				}
				return w.graphic("table", at, table.XML()+"</a:tbl>")
			})
		}
		return pages, nil
	}
}

func (w *writer) cells(part string, rows [][]rich.Line, row, position, size int) ooxml.XML {
	background, foreground := []string{"bg2", "bg1"}[position%2], "tx1"
	if row == 0 {
		background, foreground = "accent1", "bg1"
	}
	var cells ooxml.Builder
	for column, cell := range rows[row] {
		s := paragraphStyle{size: size, colour: foreground, bold: row == 0, rtl: rich.RTL(cell.String(), false), right: w.RTL || rich.Numeric(rows, column)}
		cells.Add(`<a:tc><a:txBody>`+inherited+`%s</a:txBody><a:tcPr marL="%d" marR="%[2]d" anchor="ctr">`+
			`<a:lnL w="0"><a:noFill/></a:lnL><a:lnR w="0"><a:noFill/></a:lnR><a:lnT w="0"><a:noFill/></a:lnT><a:lnB w="12700">%s</a:lnB>%s</a:tcPr></a:tc>`,
			w.paragraph(part, cell, s), cellPadding*emu, fill("bg2"), fill(background))
	}
	return cells.XML()
}

// graphic frames a table or a chart.
func (w *writer) graphic(kind string, at box, content ooxml.XML) ooxml.XML {
	w.shapes++
	return ooxml.F(`<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="%d" name="%s"/><p:cNvGraphicFramePr/><p:nvPr/></p:nvGraphicFramePr><p:xfrm>%s</p:xfrm>`+
		`<a:graphic><a:graphicData uri="%s/%[2]s">%[5]s</a:graphicData></a:graphic></p:graphicFrame>`, w.shapes+1, kind, at.transform(), drawing, content)
}
