package sheets

import (
	"slices"

	"remora/tools/office/ooxml"
)

// role is a row's part in the table, and the index of its font and border.
type role int

const (
	body role = iota
	heading
	totals
)

type style struct {
	role   role
	format string
	// indented keeps text clear of a number in the column before.
	wrap, quoted, indented bool
}

func (w *writer) style(s style) int {
	if index := slices.Index(w.styles, s); index >= 0 {
		return index
	}
	w.styles = append(w.styles, s)
	return len(w.styles) - 1
}

func (w *writer) writeStyles() {
	const part, firstCustom = "xl/styles.xml", 164
	var formats, cells ooxml.Builder
	var codes []string
	for _, s := range w.styles {
		id := 0
		if s.format != "" {
			if !slices.Contains(codes, s.format) {
				formats.Add(`<numFmt numFmtId="%d" formatCode="%s"/>`, firstCustom+len(codes), s.format)
				codes = append(codes, s.format)
			}
			id = firstCustom + slices.Index(codes, s.format)
		}
		cells.Add(`<xf numFmtId="%d" fontId="%d" fillId="%d" borderId="%[2]d" xfId="0" applyNumberFormat="1" applyFont="1" applyFill="1" applyBorder="1" applyAlignment="1"%[4]s><alignment vertical="center"%s%s/></xf>`,
			id, s.role, []int{0, 2, 3}[s.role], ooxml.If(s.quoted, ` quotePrefix="1"`), ooxml.If(s.wrap, ` wrapText="1"`), ooxml.If(s.role == heading, ` horizontal="center"`)+ooxml.If(s.indented, ` horizontal="left" indent="1"`))
	}
	w.Link(workbookPart, "styles", part)
	w.Part(part, "spreadsheetml.styles+xml", ooxml.F(`<styleSheet xmlns="%s">%s<fonts count="3">`+
		`<font><sz val="11"/><name val="Calibri"/><family val="2"/></font>`+
		`<font><b/><sz val="11"/><color rgb="FFFFFFFF"/><name val="Calibri"/><family val="2"/></font>`+
		`<font><b/><sz val="11"/><name val="Calibri"/><family val="2"/></font></fonts>`+
		`<fills count="4"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>`+
		`<fill><patternFill patternType="solid"><fgColor rgb="FF16405B"/></patternFill></fill>`+
		`<fill><patternFill patternType="solid"><fgColor rgb="FFEAF1F5"/></patternFill></fill></fills>`+
		`<borders count="3"><border/><border/><border><top style="thin"><color rgb="FF16405B"/></top></border></borders>`+
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="%d">%s</cellXfs>`+
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
		namespace, ooxml.If(len(codes) > 0, ooxml.F(`<numFmts count="%d">%s</numFmts>`, len(codes), formats.XML())), len(w.styles), cells.XML()))
}
