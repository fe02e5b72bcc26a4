package pptx

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"remora/tools/office/internal/rich"
	"remora/tools/office/ooxml"
)

const (
	indent, mostLevels = 26, 5
	// Text that does not fit at smallestText continues on the next slide.
	largestText, smallestText = 24, 16
)

// textWidth estimates a text's width in ems, erring on the wide side for Arial and fonts like it.
func textWidth(text string) (ems float64) {
	for _, r := range text {
		switch {
		case strings.ContainsRune(" iljtfI.,:;'!|", r):
			ems += 0.31
		case strings.ContainsRune("mwMW@%—жмшщюыфЖМШЩЮЫФ", r) || r > 0x2000 && uniseg.StringWidth(string(r)) > 1:
			ems += 1.02
		case unicode.IsUpper(r):
			ems += 0.75
		case !unicode.In(r, unicode.Mn, unicode.Cf):
			ems += 0.59
		}
	}
	return ems
}

// textHeight estimates the points that a text takes when wrapped to a width.
func textHeight(text string, size, width int) int {
	room := max(float64(width)/float64(size), 1)
	lines, used, state := 1, 0.0, -1
	for rest := text; rest != ""; {
		var word string
		word, rest, _, state = uniseg.FirstLineSegmentInString(rest, state)
		if used > 0 && used+textWidth(strings.TrimSpace(word)) > room {
			lines, used = lines+1, 0
		}
		for used += textWidth(word); used > room+1; used -= room {
			lines++
		}
		if strings.HasSuffix(word, "\n") {
			lines, used = lines+1, 0
		}
	}
	leading := 1.22
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Arabic, unicode.Han) }) {
		leading = 1.4
	}
	return int(float64(lines*size)*leading) + 1
}

// paginate finds the largest size at which all entries fit on one page, or else splits them into pages at the smallest.
func paginate[T any](entries []T, largest, smallest int, room func(size int) int, need func(entry T, size int) int) (size int, pages [][]T, ok bool) {
	for size = largest; ; size -= 2 {
		pages, ok = nil, true
		from, left := 0, room(size)
		for i, entry := range entries {
			needed := need(entry, size)
			if needed > left && i > 0 {
				pages = append(pages, entries[from:i])
				from, left = i, room(size)
			}
			left -= needed
			ok = ok && left >= 0
		}
		if len(pages) == 0 && ok || size <= smallest {
			return size, append(pages, entries[from:]), ok
		}
	}
}

func sizeAt(b rich.Block, size int) int {
	if b.Level > 1 && b.Kind != rich.Heading {
		return size - 2 - size/12
	}
	return size
}

func blockHeight(b rich.Block, size, width int) int {
	if b.Kind == rich.Code {
		width = width * 3 / 4
	}
	return textHeight(b.Line.String(), sizeAt(b, size), width-indent*min(b.Level, mostLevels)) + size*2/3
}

// words lays out paragraphs and bullets.
func (w *writer) words(blocks []rich.Block, at box) (shapes []shape, err error) {
	size, pages, ok := paginate(blocks, largestText, smallestText, func(int) int { return at.h }, func(b rich.Block, size int) int { return blockHeight(b, size, at.w) })
	if !ok {
		return nil, errors.New("a paragraph is too long for a slide; split it, or move it to notes")
	}
	for i, page := range pages {
		shapes = append(shapes, func(part string) ooxml.XML {
			w.hasBody = true
			before := slices.Concat(pages[:i]...)
			text := ooxml.Each(page, func(b rich.Block) ooxml.XML { return w.bullet(part, b, size, before) })
			return w.placeholder(bodySlot, at, inherited+text)
		})
	}
	return shapes, nil
}

// bullet draws a block, whose list may have begun on the slides before.
func (w *writer) bullet(part string, b rich.Block, size int, before []rich.Block) ooxml.XML {
	s := paragraphStyle{size: sizeAt(b, size), rtl: rich.RTL(b.Line.String(), w.RTL), bold: b.Kind == rich.Heading, code: b.Kind == rich.Code}
	s.children = ooxml.F(`<a:spcBef><a:spcPts val="%d00"/></a:spcBef>`, s.size*2/3)
	if b.Kind != rich.Item {
		s.attributes, s.children = ` marL="0" indent="0"`, s.children+"<a:buNone/>"
		return w.paragraph(part, b.Line, s)
	}
	s.rtl = w.RTL
	s.attributes = ooxml.F(` lvl="%d"`, min(b.Level, mostLevels)-1)
	if b.List.Ordered {
		start := max(b.List.Start, 1)
		for _, earlier := range before {
			if earlier.Kind == rich.Item && earlier.List == b.List {
				start++
			}
		}
		s.attributes += ooxml.F(` marL="%d" indent="-%d"`, (indent*min(b.Level, mostLevels)+8)*emu, (indent+8)*emu)
		s.children += ooxml.F(`<a:buAutoNum type="arabicPeriod" startAt="%d"/>`, min(start, 32767))
	}
	return w.paragraph(part, b.Line, s)
}

// paragraphStyle is where a paragraph's formatting differs from its placeholder's.
type paragraphStyle struct {
	size                   int
	colour                 string
	rtl, right, bold, code bool
	attributes, children   ooxml.XML
}

func (w *writer) paragraph(part string, line rich.Line, s paragraphStyle) ooxml.XML {
	var p ooxml.Builder
	p.Add(`<a:p><a:pPr%s algn="%s" rtl="%s">%s</a:pPr>`, s.attributes, ooxml.Either(s.rtl || s.right, "r", "l"), ooxml.Either(s.rtl, "1", "0"), s.children)
	for _, span := range line {
		look := ooxml.F(` sz="%d00"`, s.size) + ooxml.If(span.Bold || s.bold, ` b="1"`) + ooxml.If(span.Italic, ` i="1"`) + ooxml.If(span.Strike, ` strike="sngStrike"`)
		inner := ooxml.If(s.colour != "", fill(s.colour)) + ooxml.If(span.Code || s.code, `<a:latin typeface="Courier New"/>`)
		if s.colour != "" && !span.Code {
			inner += `<a:latin typeface="+mn-lt"/><a:cs typeface="+mn-cs"/>` // a table's cell inherits no font
		}
		if span.Link != "" {
			inner += ooxml.F(`<a:hlinkClick r:id="%s"/>`, w.Hyperlink(part, span.Link))
		}
		for i, text := range strings.Split(span.Text, "\n") {
			p.Add("%s", ooxml.If(i > 0, "<a:br><a:rPr"+look+"/></a:br>"))
			for _, run := range rich.Runs(text, s.rtl) {
				p.Add(`<a:r><a:rPr%s%s>%s</a:rPr><a:t>%s</a:t></a:r>`, ooxml.If(run.RTL, ooxml.F(` lang="%s"`, w.language)), look, inner, run.Text)
			}
		}
	}
	return p.XML() + ooxml.F(`<a:endParaRPr sz="%d00"/></a:p>`, s.size)
}
