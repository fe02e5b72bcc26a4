// Package pptx writes and reads PowerPoint decks.
package pptx

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"remora/tools/office/internal/rich"
	"remora/tools/office/ooxml"
)

const presentationPart = "ppt/presentation.xml"

// Deck is the content of a file to write. With a Title it starts with a cover slide.
type Deck struct {
	Title, Subtitle string
	// Theme is ocean, forest, sunset or dark.
	Theme  string
	RTL    bool
	Slides []Slide
}

// Slide becomes several when its content cannot fit, and a section's cover when it has only a title.
type Slide struct {
	Title, Notes string
	Words        []rich.Block
	Table        [][]rich.Line
	Chart        *Chart
	Picture      *rich.Picture
}

// Text returns all of a deck's words.
func (d Deck) Text() string {
	var all strings.Builder
	all.WriteString(d.Title + d.Subtitle)
	for _, slide := range d.Slides {
		all.WriteString(slide.Title + slices.Concat(slices.Concat(slide.Table...)...).String())
		for _, block := range slide.Words {
			all.WriteString(block.Line.String())
		}
	}
	return all.String()
}

// pane lays content out in a box, as a shape for each slide that it takes.
type pane func(at box) ([]shape, error)

// shape draws itself on the slide that is the named part.
type shape func(part string) ooxml.XML

type writer struct {
	*ooxml.Writer
	Deck
	language       string
	list           ooxml.Builder
	slides, shapes int
	// hasBody means that the slide being drawn has used its text placeholder.
	hasBody bool
}

// Write makes a pptx file, and returns how many slides it has.
func Write(out io.Writer, d Deck) (int, error) {
	w := &writer{Writer: ooxml.NewWriter(out, presentationPart), Deck: d, language: rich.Language(d.Text())}
	w.master()
	if d.Title != "" {
		if err := w.cover(d.Title, d.Subtitle, ""); err != nil {
			return 0, err
		}
	}
	for i, slide := range d.Slides {
		if err := w.content(slide); err != nil {
			return 0, fmt.Errorf("slides[%d]: %w", i, err)
		}
	}
	w.Part(presentationPart, "presentationml.presentation.main+xml", ooxml.F(`<p:presentation %s%s><p:sldMasterIdLst><p:sldMasterId id="2147483648" r:id="%s"/></p:sldMasterIdLst>`+
		`<p:notesMasterIdLst><p:notesMasterId r:id="%s"/></p:notesMasterIdLst><p:sldIdLst>%s</p:sldIdLst><p:sldSz cx="12192000" cy="6858000"/><p:notesSz cx="6858000" cy="9144000"/>`+
		`<p:defaultTextStyle><a:lvl1pPr><a:defRPr><a:latin typeface="+mn-lt"/><a:ea typeface="+mn-ea"/><a:cs typeface="+mn-cs"/></a:defRPr></a:lvl1pPr></p:defaultTextStyle></p:presentation>`,
		namespaces, ooxml.If(d.RTL, ` rtl="1"`), w.Link(presentationPart, "slideMaster", masterPart), w.Link(presentationPart, "notesMaster", notesPart), w.list.XML()))
	w.Link(presentationPart, "presProps", "ppt/presProps.xml")
	w.Part("ppt/presProps.xml", "presentationml.presProps+xml", ooxml.F(`<p:presentationPr %s/>`, namespaces))
	w.SetTitle(d.Title)
	return w.slides, w.Close()
}

// heading draws a title at the largest size at which it stays in its box.
func (w *writer) heading(s slot, at box, text string, largest int) ([]shape, error) {
	if text == "" {
		return nil, nil
	}
	line := rich.Inline(text)
	for size := largest; size >= smallestText; size -= 2 {
		if textHeight(line.String(), size, at.w*93/100) <= at.h { // bold is wider
			return []shape{func(part string) ooxml.XML {
				return w.placeholder(s, box{}, inherited+w.paragraph(part, line, paragraphStyle{size: size, rtl: rich.RTL(text, w.RTL), right: w.RTL}))
			}}, nil
		}
	}
	return nil, fmt.Errorf("the title or subtitle %.40q… is too long to fit", line.String())
}

func (w *writer) cover(title, subtitle, notes string) error {
	above, err := w.heading(coverSlot, coverBox, title, 46)
	if err != nil {
		return err
	}
	below, err := w.heading(subtitleSlot, subtitleBox, subtitle, 22)
	w.slide(true, append(above, below...), notes)
	return err
}

func (w *writer) content(s Slide) error {
	var panes []pane
	if len(s.Words) > 0 {
		panes = append(panes, func(at box) ([]shape, error) { return w.words(s.Words, at) })
	}
	if s.Chart != nil {
		panes = append(panes, func(at box) ([]shape, error) { return w.chart(*s.Chart, at) })
	}
	if s.Picture != nil {
		panes = append(panes, func(at box) ([]shape, error) { return w.picture(*s.Picture, s.Title, at), nil })
	}
	if len(s.Table) > 0 {
		panes = append(panes, func(at box) ([]shape, error) { return w.table(s.Table, at) })
	}
	if len(panes) == 0 {
		return w.cover(s.Title, "", s.Notes)
	}
	// The first two panes share a slide, and the others follow.
	boxes := w.arrange(s, len(panes))
	var pages [][]shape
	for i, pane := range panes {
		at, first := bodyBox, len(pages)
		if i < len(boxes) {
			at, first = boxes[i], 0
		}
		shapes, err := pane(at)
		if err != nil {
			return err
		}
		for n, shape := range shapes {
			if first+n == len(pages) {
				pages = append(pages, nil)
			}
			pages[first+n] = append(pages[first+n], shape)
		}
	}
	for i, shapes := range pages {
		title := s.Title
		if len(pages) > 1 && title != "" {
			title += fmt.Sprintf(" (%d/%d)", i+1, len(pages))
		}
		heading, err := w.heading(titleSlot, titleBox, title, 30)
		if err != nil {
			return err
		}
		w.slide(false, append(heading, shapes...), s.Notes)
		s.Notes = ""
	}
	return nil
}

// arrange returns the boxes of the first two panes, or nil if they share no slide.
// A short text goes above the other pane, and a longer one beside it.
func (w *writer) arrange(s Slide, panes int) []box {
	const gap, brief, wideTable = 28, 80, 4
	b, words := bodyBox, 0
	for _, block := range s.Words {
		words += blockHeight(block, 20, b.w)
	}
	split := b.w * 2 / 5
	switch hasTable := panes == 2 && len(s.Table) > 0; {
	case panes == 1:
		return nil
	case words > 0 && (words <= brief && s.Picture == nil || hasTable && len(s.Table[0]) > wideTable && words <= b.h/2):
		return []box{{b.x, b.y, b.w, words}, {b.x, b.y + words + gap/4, b.w, b.h - words - gap/4}}
	case hasTable && len(s.Table[0]) > wideTable:
		return nil
	case words == 0:
		split = (b.w - gap) / 2
	}
	return []box{w.mirrored(box{b.x, b.y, split, b.h}), w.mirrored(box{b.x + split + gap, b.y, b.w - split - gap, b.h})}
}

func (w *writer) picture(p rich.Picture, description string, at box) []shape {
	width, height := p.FitWithin(at.w, at.h)
	at = box{at.x + (at.w-width)/2, at.y, max(width, 1), max(height, 1)}
	return []shape{func(part string) ooxml.XML {
		w.shapes++
		name := fmt.Sprintf("ppt/media/image%d.%s", w.shapes, p.Format)
		w.File(name, "image/"+p.Format, p.Content)
		return ooxml.F(`<p:pic><p:nvPicPr><p:cNvPr id="%d" name="Picture" descr="%s"/><p:cNvPicPr><a:picLocks noChangeAspect="1"/></p:cNvPicPr><p:nvPr/></p:nvPicPr>`+
			`<p:blipFill><a:blip r:embed="%s"/><a:stretch><a:fillRect/></a:stretch></p:blipFill><p:spPr><a:xfrm>%s</a:xfrm>`+rectangle+`</p:spPr></p:pic>`,
			w.shapes+1, description, w.Link(part, "image", name), at.transform())
	}}
}

func (w *writer) slide(cover bool, shapes []shape, notes string) {
	w.slides++
	w.hasBody = false
	part := fmt.Sprintf("ppt/slides/slide%d.xml", w.slides)
	drawn := ooxml.Each(shapes, func(draw shape) ooxml.XML { return draw(part) })
	layout := coverLayout
	if !cover {
		layout = ooxml.Either(w.hasBody, contentLayout, titleOnlyLayout)
		drawn += w.placeholder(numberSlot, box{}, inherited+ooxml.F(slideNumber, w.slides))
	}
	w.Part(part, "presentationml.slide+xml", ooxml.F(`<p:sld %s>%s</p:sld>`, namespaces, shapeTree("", "", drawn)))
	w.Link(part, "slideLayout", layoutPart(layout))
	w.list.Add(`<p:sldId id="%d" r:id="%s"/>`, 255+w.slides, w.Link(presentationPart, "slide", part))
	if notes == "" {
		return
	}
	page := fmt.Sprintf("ppt/notesSlides/notesSlide%d.xml", w.slides)
	text := ooxml.Each(strings.Split(notes, "\n"), func(line string) ooxml.XML {
		return w.paragraph(page, rich.Plain(line), paragraphStyle{size: 12, rtl: rich.RTL(line, w.RTL)})
	})
	w.Part(page, "presentationml.notesSlide+xml", ooxml.F(`<p:notes %s>%s</p:notes>`, namespaces, shapeTree("", "", w.placeholder(bodySlot, box{}, inherited+text))))
	w.Link(page, "notesMaster", notesPart)
	w.Link(page, "slide", part)
	w.Link(part, "notesSlide", page)
}
