package office

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"remora/approvals"
	"remora/tools"
	"remora/tools/office/internal/pptx"
	"remora/tools/office/internal/rich"
)

type pptxInput struct {
	Path     string       `json:"path"`
	Slides   []slideInput `json:"slides" min:"1" max:"300"`
	Title    string       `json:"title,omitempty" jsonschema:"adds a cover slide"`
	Subtitle string       `json:"subtitle,omitempty"`
	Theme    string       `json:"theme,omitempty" enum:"ocean,forest,sunset,dark" default:"ocean"`
	RTL      *bool        `json:"rtl,omitempty" jsonschema:"default: detected"`
}

type slideInput struct {
	Title   string      `json:"title,omitempty" jsonschema:"alone, it makes a section divider"`
	Bullets []string    `json:"bullets,omitempty" jsonschema:"two leading spaces nest"`
	Text    string      `json:"text,omitempty" jsonschema:"Markdown"`
	Table   grid        `json:"table,omitempty" items:"string,number,boolean,null" jsonschema:"rows, header first"`
	Chart   *pptx.Chart `json:"chart,omitempty"`
	Image   string      `json:"image,omitempty" jsonschema:"a path, or a notebook's chart: nb.ipynb#3"`
	Notes   string      `json:"notes,omitempty"`
}

func init() {
	tools.Register(tools.Spec[pptxInput]{
		Name: "write_pptx", Capability: capability, Risk: approvals.Low, Repeatable: true,
		Description: "Write a designed PowerPoint deck with editable charts. A slide holds its words and one chart, table or image; what does not fit continues on a further slide.",
		Run:         writesFile(".pptx", func(in pptxInput) string { return in.Path }, pptxInput.write),
	})
}

func (in pptxInput) write(from *sources, out io.Writer) error {
	if in.Title == "" && in.Subtitle != "" {
		return errors.New("a subtitle needs a title")
	}
	deck := pptx.Deck{Title: in.Title, Subtitle: in.Subtitle, Theme: in.Theme}
	for i, given := range in.Slides {
		slide, err := given.slide(from)
		if err != nil {
			return fmt.Errorf("slides[%d]: %w", i, err)
		}
		deck.Slides = append(deck.Slides, slide)
	}
	deck.RTL = isRTL(in.RTL, deck.Text())
	count, err := pptx.Write(out, deck)
	from.notes = append(from.notes, fmt.Sprintf("Slides, with any cover and continuations: %d.", count))
	return err
}

func (in slideInput) slide(from *sources) (pptx.Slide, error) {
	slide := pptx.Slide{Title: in.Title, Notes: in.Notes, Table: in.Table.lines(), Chart: in.Chart}
	for _, block := range append(rich.Parse(in.Text), listItems(in.Bullets, false)...) {
		switch {
		case block.Kind == rich.Table && slide.Table == nil:
			slide.Table = block.Rows
		case block.Kind == rich.Table || slices.ContainsFunc(block.Line, func(s rich.Span) bool { return s.Image != "" }):
			return slide, errors.New("give one table in table and one picture in image, not in the text")
		case block.Kind != rich.PageBreak:
			slide.Words = append(slide.Words, block)
		}
	}
	if in.Image == "" {
		return slide, nil
	}
	picture, err := from.picture(in.Image)
	slide.Picture = &picture
	return slide, err
}
