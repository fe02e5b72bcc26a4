package report

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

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

// Figure returns the markup for a picture. The path must need no quoting.
func (s Syntax) Figure(path, caption string) string {
	switch s {
	case Markdown:
		return "![" + markdownText.Replace(caption) + "](" + path + ")"
	case LaTeX:
		return latexFloat("figure", `\includegraphics[width=0.9\linewidth,height=0.45\textheight,keepaspectratio]{`+path+"}\n"+latexCaption(caption))
	}
	return strings.TrimSpace(caption + " [" + path + "]")
}

// Table formats rows of plain text, which are all as long.
func (s Syntax) Table(rows [][]string, caption string) string {
	switch s {
	case Markdown:
		return strings.TrimSpace(markdownText.Replace(caption) + "\n\n" + rich.MarkdownTable(rich.MapCells(rows, markdownText.Replace)))
	case LaTeX:
		return latexTable(rows, caption)
	}
	lines, cells := make([]string, len(rows)), rich.MapCells(rows, rich.Plain)
	for column := range rows[0] {
		width, numeric := columnWidth(rows, column), rich.Numeric(cells, column)
		for i, row := range rows {
			pad := strings.Repeat(" ", width-uniseg.StringWidth(row[column]))
			if numeric {
				lines[i] += pad + row[column] + "  "
			} else {
				lines[i] += row[column] + pad + "  "
			}
		}
	}
	lines = slices.Insert(lines, 1, strings.Repeat("-", uniseg.StringWidth(lines[0])-2))
	lines = rich.Map(lines, func(line string) string { return strings.TrimRight(line, " ") })
	return strings.TrimLeft(caption+"\n"+strings.Join(lines, "\n"), "\n")
}

func columnWidth(rows [][]string, column int) int {
	return slices.Max(rich.Map(rows, func(row []string) int { return uniseg.StringWidth(row[column]) }))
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

// latexText also braces [ and *, which would continue the \\ of the row before.
var latexText = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`, "^", `\textasciicircum{}`, "~", `\textasciitilde{}`,
	"<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`, "[", "{[}", "]", "{]}", "*", "{*}", "--", "-{}-{}", "`", "{`}",
	"−", "$-$", "≤", `$\le$`, "≥", `$\ge$`, "≈", `$\approx$`, "≠", `$\ne$`, "μ", `$\mu$`, "Δ", `$\Delta$`, "σ", `$\sigma$`,
)

func latexEscape(text string) string {
	return latexText.Replace(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " "))
}

func latexFloat(kind, content string) string {
	return fmt.Sprintf("\\begin{%s}[htbp]\n\\centering\n%s\\end{%[1]s}", kind, content)
}

func latexCaption(caption string) string {
	if caption == "" {
		return ""
	}
	return `\caption{` + latexEscape(caption) + "}\n"
}

// latexTable lets a long table run over pages, and wraps or shrinks a wide one.
func latexTable(rows [][]string, caption string) string {
	const pageRows, lineLetters, fewColumns = 30, 64, 6
	cells, letters := rich.MapCells(rows, rich.Plain), 0
	for column := range rows[0] {
		letters += columnWidth(rows, column) + 2
	}
	long, wide := len(rows) > pageRows, letters > lineLetters
	wrapped := wide && (long || len(rows[0]) <= fewColumns)
	var columns, body strings.Builder
	for column, share := range rich.Widths(cells, 1000) {
		switch {
		case wrapped:
			fmt.Fprintf(&columns, `p{\dimexpr 0.%03d\linewidth-2\tabcolsep\relax}`, min(share, 999))
		case rich.Numeric(cells, column):
			columns.WriteString("r")
		default:
			columns.WriteString("l")
		}
	}
	rows = rich.MapCells(rows, latexEscape)
	head := "\\hline\n\\textbf{" + strings.Join(rows[0], `} & \textbf{`) + "} \\\\\n\\hline\n"
	for _, row := range rows[1:] {
		body.WriteString(strings.Join(row, " & ") + " \\\\\n")
	}
	if long {
		if caption != "" {
			head = latexCaption(caption) + "\\\\\n" + head + "\\endfirsthead\n" + head
		}
		return fmt.Sprintf("\\begin{longtable}{%s}\n%s\\endhead\n%s\\hline\n\\end{longtable}", &columns, head, &body)
	}
	table := fmt.Sprintf("\\begin{tabular}{%s}\n%s%s\\hline\n\\end{tabular}", &columns, head, &body)
	if wide && !wrapped {
		table = `\resizebox{\linewidth}{!}{` + table + "}"
	}
	return latexFloat("table", latexCaption(caption)+table+"\n")
}

// Finish loads the packages that LaTeX figures and tables need, and says what else stands in the way of compiling.
func (s Syntax) Finish(document string) (finished, note string) {
	if s != LaTeX {
		return document, ""
	}
	begin := regexp.MustCompile(`(?m)^[^%\n]*?(\\begin\{document\})`).FindStringSubmatchIndex(document)
	if begin == nil {
		return document, `It has no \begin{document}, so it compiles only inside a document that loads graphicx and longtable.`
	}
	preamble, body := document[:begin[2]], document[begin[2]:]
	for _, need := range [][2]string{{`\includegraphics`, "graphicx"}, {`\resizebox`, "graphicx"}, {`{longtable}`, "longtable"}} {
		if strings.Contains(body, need[0]) && !regexp.MustCompile(`(?m)^[^%\n]*`+need[1]).MatchString(preamble) {
			preamble += `\usepackage{` + need[1] + "}\n"
		}
	}
	foreign := strings.ContainsFunc(body, func(r rune) bool { return r > 0x17f && !strings.ContainsRune("–—‘’“”…€•™", r) })
	if foreign && !regexp.MustCompile(`fontspec|polyglossia|xepersian|ctex|CJK|babel`).MatchString(preamble) {
		note = "It has characters that plain pdflatex cannot set: load fontspec with a font that has them, and compile with xelatex."
	}
	return preamble + body, note
}
