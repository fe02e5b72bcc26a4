package console

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	markup "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var markdown = sync.OnceValue(func() goldmark.Markdown {
	// With no parser for it, raw HTML is text like any other.
	isHTML := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), isHTML)...),
			parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), isHTML)...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		)),
		goldmark.WithExtensions(
			// The page's policy forbids the style attributes that tables get by default.
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough, extension.Linkify,
		),
		goldmark.WithRendererOptions(markup.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(overrides{}, 0))),
	)
})

// render turns Markdown into HTML that runs nothing and loads nothing.
func render(source string) string {
	raw := []byte(source)
	document := markdown().Parser().Parse(text.NewReader(raw))
	// Each block takes the direction of its first word, not counting a file name or other code.
	_ = ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		if node.Parent() == document || node.Kind() == ast.KindCodeSpan {
			node.SetAttributeString("dir", "auto")
		}
		return ast.WalkContinue, nil
	})
	var out strings.Builder
	if err := markdown().Renderer().Render(&out, raw, document); err != nil {
		return html.EscapeString(source)
	}
	return out.String()
}

type overrides struct{}

func (overrides) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, renderLink)
	r.Register(ast.KindImage, renderLink)
	r.Register(ast.KindAutoLink, renderLink)
	r.Register(ast.KindFencedCodeBlock, renderCode)
}

var outwardLink = regexp.MustCompile(`(?i)^(https?://|mailto:)`)

// renderLink shows a picture as a link too: fetching it would tell its host what the address holds.
func renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var target, label []byte
	switch n := node.(type) {
	case *ast.Link:
		target = util.URLEscape(n.Destination, true)
	case *ast.Image:
		target = util.URLEscape(n.Destination, true)
	case *ast.AutoLink:
		target, label = util.URLEscape(n.URL(source), false), n.Label(source)
	}
	if label == nil && !node.HasChildren() {
		label = target
	}
	var opening, closing string
	if outwardLink.Match(target) {
		opening, closing = `<a href="`+html.EscapeString(string(target))+`" target="_blank" rel="noopener noreferrer">`, "</a>"
	}
	if entering {
		closing = opening + html.EscapeString(string(label))
	}
	_, err := w.WriteString(closing)
	return ast.WalkContinue, err
}

func renderCode(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	block, ok := node.(*ast.FencedCodeBlock)
	if !ok || !entering {
		return ast.WalkContinue, nil
	}
	code := string(block.Lines().Value(source))
	shown := "<pre><code>" + html.EscapeString(code)
	if language := string(block.Language(source)); language == "diff" || language == "patch" {
		shown = `<pre class="diff"><code>` + colourDiff(code)
	}
	_, err := w.WriteString(shown + "</code></pre>\n")
	return ast.WalkContinue, err
}

func colourDiff(diff string) string {
	var out strings.Builder
	lines := slices.Collect(strings.Lines(diff))
	starts := func(i int, prefix string) bool { return i < len(lines) && strings.HasPrefix(lines[i], prefix) }
	// A removed line may itself begin with two dashes, so a file's heading is known by all three of its lines.
	heading := func(i int) bool { return i >= 0 && starts(i, "--- ") && starts(i+1, "+++ ") && starts(i+2, "@@") }
	for i, line := range lines {
		class := "same"
		switch {
		case heading(i), heading(i - 1), starts(i, "@@"):
			class = "place"
		case starts(i, "+"):
			class = "added"
		case starts(i, "-"):
			class = "removed"
		}
		out.WriteString(`<span class="` + class + `">` + html.EscapeString(line) + "</span>")
	}
	return out.String()
}
