package office

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"remora/approvals"
	"remora/tools"
	"remora/tools/office/internal/docx"
	"remora/tools/office/internal/report"
	"remora/tools/office/internal/rich"
)

type docxInput struct {
	Path     string       `json:"path"`
	Title    string       `json:"title,omitempty"`
	Markdown string       `json:"markdown,omitempty" jsonschema:"headings, lists, tables, footnotes, ![caption](workspace path); --- between blank lines breaks the page"`
	Blocks   []blockInput `json:"blocks,omitempty" jsonschema:"in place of markdown, or after it"`
	RTL      *bool        `json:"rtl,omitempty" jsonschema:"default: detected"`
}

type blockInput struct {
	Type  string   `json:"type" enum:"heading,paragraph,bullets,numbered,quote,code,table,image,page_break"`
	Text  string   `json:"text,omitempty"`
	Level int      `json:"level,omitempty" min:"1" max:"6"`
	Items []string `json:"items,omitempty"`
	Rows  grid     `json:"rows,omitempty" items:"string,number,boolean,null" jsonschema:"header first"`
	Path  string   `json:"path,omitempty" jsonschema:"of an image"`
}

func init() {
	tools.Register(tools.Spec[docxInput]{
		Name: "write_docx", Capability: capability, Risk: approvals.Low, Repeatable: true,
		Description: "Write a styled Word document. In markdown, " + macroHelp,
		Run:         writesFile(".docx", func(in docxInput) string { return in.Path }, docxInput.write),
	})
}

func (in docxInput) write(from *sources, out io.Writer) error {
	markdown, err := from.expandMacros(in.Markdown, report.Markdown, func(source string) (string, error) { return "<" + source + ">", nil })
	if err != nil {
		return err
	}
	document := docx.Document{Title: in.Title, Blocks: rich.Parse(markdown), Picture: from.picture}
	for i, block := range in.Blocks {
		blocks := block.blocks()
		if len(blocks) == 0 {
			return fmt.Errorf("blocks[%d] is an empty %s", i, block.Type)
		}
		document.Blocks = append(document.Blocks, blocks...)
	}
	if len(document.Blocks) == 0 && in.Title == "" {
		return errors.New("give markdown or blocks")
	}
	if b := document.Blocks; len(b) > 0 && b[0].Kind == rich.Heading && strings.EqualFold(b[0].Line.String(), in.Title) {
		document.Blocks = b[1:] // the title would show twice
	}
	document.RTL = isRTL(in.RTL, document.Text())
	return docx.Write(out, document)
}

func (b blockInput) blocks() []rich.Block {
	block := rich.Block{Line: rich.Inline(b.Text)}
	switch b.Type {
	case "bullets", "numbered":
		return listItems(append(strings.Split(b.Text, "\n"), b.Items...), b.Type == "numbered")
	case "heading":
		block.Kind, block.Level = rich.Heading, cmp.Or(b.Level, 1)
	case "quote":
		block.Kind = rich.Quote
	case "code":
		block.Kind, block.Line = rich.Code, rich.Plain(b.Text)
	case "table":
		block.Kind, block.Rows = rich.Table, b.Rows.lines()
	case "image":
		if b.Path == "" {
			return nil
		}
		block.Line = rich.Line{{Image: b.Path, Text: b.Text}}
	case "page_break":
		block.Kind = rich.PageBreak
	}
	return []rich.Block{block}
}
