package office

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"remora/tools"
	"remora/tools/office/internal/report"
)

// document is a Markdown, LaTeX or text file that a call is making or changing. Nothing is written before save.
type document struct {
	sources
	rel    string
	syntax report.Syntax
	// figures are new pictures, by their path from the document.
	figures map[string][]byte
	crlf    bool
}

func newDocument(ctx context.Context, env *tools.Env, path string) (*document, error) {
	syntax, err := report.SyntaxOf(path)
	if err != nil {
		return nil, err
	}
	rel, err := env.Workspace.Resolve(path)
	return &document{sources: sources{ctx: ctx, env: env}, rel: rel, syntax: syntax, figures: map[string][]byte{}}, err
}

// openDocument is newDocument for a file that exists. It also returns the text, with plain line endings.
func openDocument(ctx context.Context, env *tools.Env, path string) (*document, string, error) {
	const largestDocument = 10_000_000
	d, err := newDocument(ctx, env, path)
	if err != nil {
		return nil, "", err
	}
	content, err := readWhole(env, d.rel, largestDocument)
	if !utf8.Valid(content) {
		return nil, "", fmt.Errorf("%s is not UTF-8 text", d.rel)
	}
	d.crlf = strings.Contains(string(content), "\r\n")
	return d, strings.ReplaceAll(string(content), "\r\n", "\n"), err
}

// addFigure returns the path that a chart will be saved at. That is made from its content,
// so it needs no quoting in any syntax and never replaces another picture.
func (d *document) addFigure(source string) (string, error) {
	picture, err := d.picture(source)
	sum := sha256.Sum256(picture.Content)
	path := fmt.Sprintf("figures/%x.%s", sum[:6], picture.Format)
	d.figures[path] = picture.Content
	return path, err
}

// save writes the document, and sends it with its new figures.
func (d *document) save(text string) (tools.Result, error) {
	var figures []tools.File
	for _, path := range slices.Sorted(maps.Keys(d.figures)) {
		rel := filepath.Join(filepath.Dir(d.rel), path)
		if err := d.env.Workspace.Write(rel, d.figures[path]); err != nil {
			return tools.Result{}, err
		}
		figures = append(figures, tools.File{Path: rel, AsDocument: true})
	}
	text, note := d.syntax.Finish(text)
	d.notes = append(d.notes, note)
	if d.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	result, err := d.deliver(d.rel, []byte(text))
	result.Files = append(result.Files, figures...)
	return result, err
}
