package sheets

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/rivo/uniseg"

	"remora/tools/office/internal/rich"
	"remora/tools/office/ooxml"
)

const (
	workbookPart = "xl/workbook.xml"
	namespace    = ooxml.Schemas + "spreadsheetml/2006/main"
)

// Sheet is a table to write, under a bold, filtered and frozen header.
type Sheet struct {
	Name    string
	Columns []string
	// Rows is read once, and may reuse its slice.
	Rows iter.Seq2[[]Cell, error]
	// Totals, if any, are a last row that stands out and is not filtered.
	Totals []Cell
	// Formats are number formats by column, such as "#,##0.00".
	Formats []string
	RTL     bool
}

// RowsOf returns rows that are in memory as a Sheet's Rows.
func RowsOf(rows [][]Cell) iter.Seq2[[]Cell, error] {
	return func(yield func([]Cell, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

// Write streams an xlsx workbook.
func Write(out io.Writer, sheets ...Sheet) error {
	w := &writer{Writer: ooxml.NewWriter(out, workbookPart), styles: []style{{}}}
	var list, filters ooxml.Builder
	var names []string
	for i, sheet := range sheets {
		name := SheetName(sheet.Name, i)
		if slices.Contains(names, strings.ToLower(name)) {
			return fmt.Errorf("two sheets are named %q", name)
		}
		names = append(names, strings.ToLower(name))
		part := fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1)
		list.Add(`<sheet name="%s" sheetId="%d" r:id="%s"/>`, name, i+1, w.Link(workbookPart, "worksheet", part))
		filtered, err := w.sheet(part, sheet)
		if err != nil {
			return err
		}
		filters.Add(`<definedName name="_xlnm._FilterDatabase" localSheetId="%d" hidden="1">'%s'!%s</definedName>`, i, strings.ReplaceAll(name, "'", "''"), filtered)
	}
	w.Part(workbookPart, "spreadsheetml.sheet.main+xml", ooxml.F(
		`<workbook xmlns="%s" xmlns:r="%s"><bookViews><workbookView/></bookViews><sheets>%s</sheets><definedNames>%s</definedNames><calcPr fullCalcOnLoad="1"/></workbook>`,
		namespace, ooxml.Relationships, list.XML(), filters.XML()))
	w.writeStyles()
	return w.Close()
}

// SheetName returns the name under which Write saves the sheet at an index: one that Excel accepts.
func SheetName(name string, index int) string {
	letters := []rune(strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`[]:*?/\`, r) {
			return '-'
		}
		return r
	}, name))
	letters = letters[:min(len(letters), 31)]
	for len(utf16.Encode(letters)) > 31 {
		letters = letters[:len(letters)-1]
	}
	return cmp.Or(strings.Trim(string(letters), "' "), fmt.Sprint("Sheet", index+1))
}

type writer struct {
	*ooxml.Writer
	styles []style
	// rtl is the direction of the sheet being written.
	rtl bool
}

// sheet writes a part, and returns the range that its filter covers.
func (w *writer) sheet(part string, sheet Sheet) (string, error) {
	// Widths come before the rows in the file, so the first rows are held back to measure them.
	const measured = 200
	w.rtl = sheet.RTL
	held := [][]Cell{rich.Map(sheet.Columns, TextCell)}
	if err := checkLimits(1, held[0]); err != nil {
		return "", err
	}
	count, width := 1, max(len(sheet.Columns), 1)
	for cells, err := range sheet.Rows {
		count++
		width = max(width, len(cells))
		if err = cmp.Or(err, checkLimits(count, cells)); err != nil {
			return "", err
		}
		if count <= measured {
			held = append(held, slices.Clone(cells))
			continue
		}
		w.begin(part, sheet, held)
		held = nil
		w.row(count, cells, body, sheet.Formats)
	}
	w.begin(part, sheet, held)
	if len(sheet.Totals) > 0 {
		w.row(count+1, sheet.Totals, totals, sheet.Formats)
	}
	filtered := fmt.Sprintf("$A$1:$%s$%d", ColumnName(width-1), count)
	w.Append(ooxml.F(`</sheetData><autoFilter ref="%s"/><pageSetup paperSize="9" fitToHeight="0"%s/></worksheet>`,
		strings.ReplaceAll(filtered, "$", ""), ooxml.If(width > 6, ` orientation="landscape"`)))
	return filtered, nil
}

func checkLimits(number int, cells []Cell) error {
	const longestText = 32_767
	switch {
	case number >= mostRows:
		return errors.New("a sheet holds about a million rows at most; use CSV")
	case len(cells) > mostColumns:
		return errTooWide
	case slices.ContainsFunc(cells, func(c Cell) bool { return len(c.Text) > longestText && len(utf16.Encode([]rune(c.Text))) > longestText }):
		return fmt.Errorf("row %d has a text over the 32,767 characters that a cell holds; use CSV", number)
	}
	return nil
}

// begin writes a sheet's start and its held rows, unless they have been written and held is nil.
func (w *writer) begin(part string, sheet Sheet, held [][]Cell) {
	if held == nil {
		return
	}
	widths := make([]int, len(sheet.Columns))
	for _, cells := range append(slices.Clip(held), sheet.Totals) {
		for i, cell := range cells[:min(len(cells), len(widths))] {
			width := uniseg.StringWidth(cell.String())
			if cell.Kind == Number {
				width = min(width, 12) + 3 // separators and signs
			}
			if i < len(sheet.Formats) && cell.Kind != Text {
				width = max(width, min(len(sheet.Formats[i]), 24)) + 2
			}
			widths[i] = max(widths[i], width)
		}
	}
	var columns ooxml.Builder
	for i, width := range widths {
		columns.Add(`<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, min(max(width+4, 10), widestColumn))
	}
	w.Part(part, "spreadsheetml.worksheet+xml", ooxml.F(`<worksheet xmlns="%s"><sheetPr><pageSetUpPr fitToPage="1"/></sheetPr><sheetViews><sheetView workbookViewId="0"%s>`+
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>%s<sheetData>`,
		namespace, ooxml.If(sheet.RTL, ` rightToLeft="1"`), ooxml.If(len(widths) > 0, "<cols>"+columns.XML()+"</cols>")))
	w.row(1, held[0], heading, nil)
	for i, cells := range held[1:] {
		w.row(i+2, cells, body, sheet.Formats)
	}
}

// widestColumn is the width of a column, in characters, past which text wraps.
const widestColumn = 60

func (w *writer) row(number int, cells []Cell, role role, formats []string) {
	var row ooxml.Builder
	row.Add(`<row r="%d"%s>`, number, ooxml.If(role == heading, ` ht="24" customHeight="1"`))
	for i, cell := range cells {
		if cell.Kind == Date && cell.Serial() < 61 || math.IsNaN(cell.Number) || math.IsInf(cell.Number, 0) {
			cell = Cell{Kind: Text, Text: cell.String(), Formula: cell.Formula} // a sheet has no such value
		}
		look := style{role: role, wrap: len(cell.Text) > widestColumn || strings.Contains(cell.Text, "\n")}
		look.indented = role != heading && cell.Kind == Text && !w.rtl
		if i < len(formats) {
			look.format = formats[i]
		}
		if cell.Kind == Date && formatKindOf(look.format) == asNumber {
			look.format = "yyyy-mm-dd hh:mm:ss"[:min(len(cell.String()), 19)]
		}
		// The prefix keeps such text from turning into a formula when someone edits the cell.
		look.quoted = cell.Formula == "" && strings.IndexAny(cell.Text, "=+-@") == 0
		kind, content := cellContent(cell)
		row.Add(`<c r="%s%d" s="%d"%s>%s</c>`, ColumnName(i), number, ooxml.Index(&w.styles, look), kind, content)
	}
	w.Append(row.XML() + "</row>")
}

func cellContent(cell Cell) (kind, content ooxml.XML) {
	if cell.Formula != "" {
		content = ooxml.F(`<f>%s</f>`, cell.Formula)
	}
	if strings.Contains(cell.Text, "_x") {
		cell.Text = escapePattern().ReplaceAllString(cell.Text, "_x005F$0")
	}
	switch {
	case cell.Kind == Empty:
		return "", content
	case cell.Kind != Text:
		return ooxml.If(cell.Kind == Bool, ` t="b"`), content + ooxml.XML("<v>"+strconv.FormatFloat(cell.Serial(), 'f', -1, 64)+"</v>")
	case cell.Formula == "":
		return ` t="inlineStr"`, ooxml.F(`<is><t xml:space="preserve">%s</t></is>`, cell.Text)
	case slices.Contains([]string{"#DIV/0!", "#N/A", "#NAME?", "#NUM!", "#REF!", "#VALUE!"}, cell.Text):
		return ` t="e"`, content + ooxml.F(`<v>%s</v>`, cell.Text)
	}
	return ` t="str"`, content + ooxml.F(`<v>%s</v>`, cell.Text)
}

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

func (w *writer) writeStyles() {
	const part, firstCustom = "xl/styles.xml", 164
	var formats, cells ooxml.Builder
	var codes []string
	for _, s := range w.styles {
		id := 0
		if s.format != "" {
			id = firstCustom + ooxml.Index(&codes, s.format)
		}
		cells.Add(`<xf numFmtId="%d" fontId="%d" fillId="%d" borderId="%[2]d" xfId="0" applyNumberFormat="1" applyFont="1" applyFill="1" applyBorder="1" applyAlignment="1"%[4]s><alignment vertical="center"%s%s/></xf>`,
			id, s.role, []int{0, 2, 3}[s.role], ooxml.If(s.quoted, ` quotePrefix="1"`), ooxml.If(s.wrap, ` wrapText="1"`), ooxml.If(s.role == heading, ` horizontal="center"`)+ooxml.If(s.indented, ` horizontal="left" indent="1"`))
	}
	for i, code := range codes {
		formats.Add(`<numFmt numFmtId="%d" formatCode="%s"/>`, firstCustom+i, code)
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
