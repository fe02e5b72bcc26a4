package report

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"remora/tools/office/internal/rich"
)

// latexText also braces [ and *, which would continue the \\ of the row before.
var latexText = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`, "^", `\textasciicircum{}`, "~", `\textasciitilde{}`,
	"<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`, "[", "{[}", "]", "{]}", "*", "{*}", "--", "-{}-{}", "`", "{`}",
	"−", "$-$", "≤", `$\le$`, "≥", `$\ge$`, "≈", `$\approx$`, "≠", `$\ne$`, "μ", `$\mu$`, "Δ", `$\Delta$`, "σ", `$\sigma$`,
)

func latexEscape(text string) string {
	return latexText.Replace(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " "))
}

func float(kind, content string) string {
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
	cells, letters := rich.Cells(rows, rich.Plain), 0
	for column := range rows[0] {
		longest := 0
		for _, row := range rows {
			longest = max(longest, uniseg.StringWidth(row[column]))
		}
		letters += longest + 2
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
	rows = escapeAll(rows, latexEscape)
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
	return float("table", latexCaption(caption)+table+"\n")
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
