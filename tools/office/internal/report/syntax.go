package report

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"remora/tools/office/internal/rich"
)

// Syntax is a kind of text document, named by its extension.
type Syntax string

// The syntaxes.
const (
	Markdown Syntax = ".md"
	LaTeX    Syntax = ".tex"
	Text     Syntax = ".txt"
)

// SyntaxOf tells a document's syntax from its name.
func SyntaxOf(path string) (Syntax, error) {
	s := Syntax(strings.ToLower(filepath.Ext(path)))
	if s != Markdown && s != LaTeX && s != Text {
		return s, errors.New("the path must end in .md, .tex or .txt; for Word and PowerPoint, give the source to write_docx or write_pptx")
	}
	return s, nil
}

var markdownText = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "`", "\\`", "[", `\[`, "]", `\]`, "<", `\<`, "&", `\&`, "~", `\~`, "$", `\$`)

// Figure refers to a picture, whose path needs no quoting.
func (s Syntax) Figure(path, caption string) string {
	switch s {
	case Markdown:
		return "![" + markdownText.Replace(caption) + "](" + path + ")"
	case LaTeX:
		return float("figure", `\includegraphics[width=0.9\linewidth,height=0.45\textheight,keepaspectratio]{`+path+"}\n"+latexCaption(caption))
	}
	return strings.TrimSpace(caption + " [" + path + "]")
}

// Table sets rows of plain text.
func (s Syntax) Table(rows [][]string, caption string) string {
	switch s {
	case Markdown:
		return strings.TrimSpace(markdownText.Replace(caption) + "\n\n" + rich.MarkdownTable(escapeAll(rows, markdownText.Replace)))
	case LaTeX:
		return latexTable(rows, caption)
	}
	lines, cells := make([]string, len(rows)), rich.Cells(rows, rich.Plain)
	for column := range rows[0] {
		width, numeric := 0, rich.Numeric(cells, column)
		for _, row := range rows {
			width = max(width, uniseg.StringWidth(row[column]))
		}
		for i, row := range rows {
			if pad := strings.Repeat(" ", width-uniseg.StringWidth(row[column])); numeric {
				lines[i] += pad + row[column] + "  "
			} else {
				lines[i] += row[column] + pad + "  "
			}
		}
	}
	lines = slices.Insert(lines, 1, strings.Repeat("-", uniseg.StringWidth(lines[0])-2))
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.TrimLeft(caption+"\n"+strings.Join(lines, "\n"), "\n")
}

func escapeAll(rows [][]string, escape func(string) string) [][]string {
	escaped := make([][]string, len(rows))
	for i, row := range rows {
		for _, text := range row {
			escaped[i] = append(escaped[i], escape(text))
		}
	}
	return escaped
}

// Insert puts a block after the paragraph that holds the anchor or, with none, at the end.
func (s Syntax) Insert(document, anchor, block string) (string, error) {
	if s == LaTeX && strings.TrimSpace(document) == "" {
		document = "\\documentclass{article}\n\\begin{document}\n\\end{document}\n"
	}
	at := len(document)
	if end := strings.LastIndex(document, `\end{document}`); s == LaTeX && end >= 0 {
		at = end
	}
	if anchor != "" {
		if count := strings.Count(document[:at], anchor); count != 1 {
			return "", fmt.Errorf("the anchor must occur once in the document's text, and occurs %d times", count)
		}
		from := strings.Index(document, anchor) + len(strings.TrimRight(anchor, "\n"))
		for _, stop := range []string{"\n\n", "\n#", "\n\\section", "\n\\subsection"} {
			if next := strings.Index(document[from:at], stop); next >= 0 {
				at = from + next
			}
		}
	}
	parts := []string{strings.TrimRight(document[:at], "\n"), block, strings.Trim(document[at:], "\n")}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n") + "\n", nil
}
