package sheets

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"remora/tools/office/ooxml"
)

const (
	mostColumns = 16_384
	mostRows    = 1_048_576
	// largestStrings bounds the one part of a workbook that stays in memory.
	largestStrings = 100_000_000
)

var errTooWide = errors.New("a row is over the limit of 16,384 columns")

// formatKind is how a number format presents a number.
type formatKind uint8

const (
	asNumber formatKind = iota
	asDate
	asClock
)

type workbook struct {
	pkg *ooxml.Package
	// The shared strings, end to end: the nth is shared[bounds[n]:bounds[n+1]].
	shared   string
	bounds   []uint32
	styles   []formatKind
	from1904 bool
}

func openWorkbook(book *Book, file io.ReaderAt, size int64) error {
	pkg, err := ooxml.Open(file, size, "xlsx")
	if err != nil {
		return err
	}
	main, err1 := pkg.Tree(pkg.Main)
	links, err2 := pkg.Links(pkg.Main)
	styles, err3 := pkg.Tree(links.OfType("styles"))
	w := &workbook{pkg: pkg, styles: readStyles(styles)}
	w.from1904, _ = strconv.ParseBool(main.Child("workbookPr").Attr("date1904"))
	var parts []string
	for _, sheet := range main.Child("sheets").Children() {
		if link := links[sheet.LinkID()]; link.Type == "worksheet" {
			book.Sheets = append(book.Sheets, sheet.Attr("name"))
			parts = append(parts, link.Target)
			if state := sheet.Attr("state"); state != "" && state != "visible" {
				book.Hidden = append(book.Hidden, sheet.Attr("name"))
			}
		}
	}
	book.table = func(ctx context.Context, index int) (*Table, error) {
		if name := links.OfType("sharedStrings"); name != "" && w.bounds == nil {
			if err := w.readStrings(ctx, name); err != nil {
				return nil, err
			}
		}
		t := &Table{}
		t.source = func(ctx context.Context, visit func(Row) bool) error { return w.rows(ctx, t, parts[index], visit) }
		if err := t.findHeader(ctx); err != nil {
			return nil, err
		}
		return t, t.noteValuesAsText(ctx)
	}
	return cmp.Or(err1, err2, err3)
}

// noteValuesAsText warns of cells near the top that look like numbers or dates, but that the sheet holds as text.
func (t *Table) noteValuesAsText(ctx context.Context) error {
	const sampled = 50
	noted := map[int]bool{}
	return t.source(ctx, func(row Row) bool {
		for i, cell := range row.Cells {
			if column := i - t.margin; row.Number > t.header && column >= 0 && column < len(t.Columns) && cell.Kind == Text && !noted[i] && len(noted) < mostNotes && isValue(cell) {
				noted[i] = true
				t.note("Column %q has numbers or dates that are saved as text, such as %q.", t.Columns[column], cell.Text)
			}
		}
		return row.Number < t.header+sampled
	})
}

var formatLiterals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]{3,}\]|general|e[+-]`) })

func formatKindOf(code string) formatKind {
	code = formatLiterals().ReplaceAllString(strings.ToLower(code), "")
	switch {
	case strings.ContainsAny(code, "yd") || strings.Contains(code, "mmm"):
		return asDate
	case strings.ContainsAny(code, "hs"):
		return asClock
	}
	return asNumber
}

func readStyles(styles *ooxml.Node) (all []formatKind) {
	codes := map[int]string{}
	for _, format := range styles.Child("numFmts").Children() {
		codes[format.Int("numFmtId")] = format.Attr("formatCode")
	}
	for _, style := range styles.Child("cellXfs").Children() {
		switch id := style.Int("numFmtId"); {
		case codes[id] != "":
			all = append(all, formatKindOf(codes[id]))
		case 18 <= id && id <= 21 || 45 <= id && id <= 47 || id == 32 || id == 33:
			all = append(all, asClock)
		case 14 <= id && id <= 22 || 27 <= id && id <= 36 || 50 <= id && id <= 58:
			all = append(all, asDate)
		default:
			all = append(all, asNumber)
		}
	}
	return all
}

// scan passes a part's elements to open and, with the text gathered from v and t elements, to end.
func (w *workbook) scan(ctx context.Context, name string, limit uint64, open func(ooxml.Node), end func(name string, text []byte) bool) error {
	part, err := w.pkg.Stream(name, limit)
	if err != nil {
		return err
	}
	defer part.Close()
	bounded := &boundedReader{Reader: part}
	decoder := xml.NewDecoder(bounded)
	var text []byte
	wanted, phonetic := false, false
	for depth := 0; ctx.Err() == nil; {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) && depth == 0 {
			return nil
		} else if err != nil {
			return ooxml.Damaged(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			name := token.Name.Local
			depth++
			if name == "c" || name == "si" {
				text, bounded.read = text[:0], 0
			} else if len(text) == 0 || depth < 4 {
				bounded.read = 0
			}
			wanted, phonetic = name == "v" || name == "t", phonetic || name == "rPh"
			open(ooxml.Node{Name: name, Attrs: token.Attr})
		case xml.CharData:
			if wanted && !phonetic {
				text = append(text, token...)
			}
		case xml.EndElement:
			depth--
			wanted, phonetic = false, phonetic && token.Name.Local != "rPh"
			if !end(token.Name.Local, text) {
				return nil
			}
		}
	}
	return ctx.Err()
}

func (w *workbook) readStrings(ctx context.Context, name string) error {
	var all strings.Builder
	bounds := []uint32{0}
	err := w.scan(ctx, name, largestStrings, func(ooxml.Node) {}, func(name string, text []byte) bool {
		if name == "si" {
			all.WriteString(unescape(string(text)))
			bounds = append(bounds, uint32(all.Len()))
		}
		return true
	})
	if err != nil {
		return err
	}
	w.shared, w.bounds = all.String(), bounds
	return nil
}

// escapePattern matches how a sheet spells characters that XML cannot hold.
var escapePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapePattern().ReplaceAllStringFunc(text, func(code string) string {
		r, _ := strconv.ParseUint(code[2:6], 16, 16)
		return string(rune(r))
	})
}

func (w *workbook) rows(ctx context.Context, t *Table, part string, visit func(Row) bool) error {
	var (
		row           Row
		column, style int
		kind          string
		formula       bool
		failure       error
	)
	err := w.scan(ctx, part, math.MaxUint64, func(element ooxml.Node) {
		switch element.Name {
		case "row":
			row, column = Row{cmp.Or(element.Int("r"), row.Number+1), row.Cells[:0]}, -1
			if hidden := element.Attr("hidden"); hidden == "1" || hidden == "true" {
				t.note("Some rows are hidden or filtered out in the sheet; they are included here.")
			}
		case "c":
			column = max(ColumnIndex(element.Attr("r")), column+1)
			kind, style = element.Attr("t"), element.Int("s")
			formula = false
		case "f":
			formula = true
		case "mergeCell":
			if from, to, _ := strings.Cut(element.Attr("ref"), ":"); ColumnIndex(from) == ColumnIndex(to) {
				t.note("Some cells are merged down a column; only the first of each holds the value.")
			}
		}
	}, func(name string, text []byte) bool {
		switch {
		case name == "row":
			return len(row.Cells) == 0 || visit(row)
		case name != "c":
		case column >= mostColumns:
			failure = errTooWide
		case len(text) > 0:
			var cell Cell
			cell, failure = w.cell(kind, style, string(text))
			if cell.Kind != Text || strings.TrimSpace(cell.Text) != "" {
				row.Cells = setCell(row.Cells, max(column, 0), cell)
			}
		case formula && kind != "str":
			t.note("Some formulas were saved without their results, and show as empty; opening and saving the file in a spreadsheet mends that.")
		}
		return failure == nil
	})
	return cmp.Or(err, failure)
}

func (w *workbook) cell(kind string, style int, text string) (Cell, error) {
	switch kind {
	case "s":
		index, err := strconv.Atoi(text)
		if err != nil || index < 0 || index >= len(w.bounds)-1 {
			return Cell{}, ooxml.Damaged(fmt.Errorf("it has no string %.20q", text))
		}
		return TextCell(w.shared[w.bounds[index]:w.bounds[index+1]]), nil
	case "str", "inlineStr", "e":
		return TextCell(unescape(text)), nil
	case "d":
		return Guess(text), nil
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	const lastDay = 2_958_465
	switch {
	case err != nil:
		return Cell{}, ooxml.Damaged(fmt.Errorf("%.20q is not a number", text))
	case kind == "b":
		return Cell{Kind: Bool, Number: number}, nil
	case style < 0 || style >= len(w.styles) || w.styles[style] == asNumber || number < 0 || number > lastDay:
		return Cell{Kind: Number, Number: number}, nil
	case w.styles[style] == asClock && number < 10_000 || number < 1:
		seconds := int(math.Round(number * dayMillis / 1000))
		return TextCell(fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)), nil
	case w.from1904:
		number += 1462
	case number < 60:
		number++ // Excel counts a 29 February 1900
	}
	return FromSerial(number), nil
}
