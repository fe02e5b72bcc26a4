package office

import (
	"strings"
	"testing"
)

func TestMarkdownReport(t *testing.T) {
	r := start(t)
	out := works(t, r, "write_document", args{"path": "out/r.md", "content": "# Sales\nSee: {{chart:a.ipynb#plot|By [month]}}\n\nTODO\n\nEnd.\n"})
	if len(out.Files) != 2 || !strings.HasPrefix(r.Read(out.Files[1].Path), "\x89PNG") {
		t.Fatalf("sent %v", out.Files)
	}
	works(t, r, "edit_document", args{"path": "out/r.md", "old": "TODO", "new": "{{table:a.ipynb}}"})
	works(t, r, "edit_document", args{"path": "out/r.md", "old": "End.", "new": "Done."})
	works(t, r, "insert_chart", args{"path": "out/r.md", "source": "a.ipynb#2", "anchor": "Done"})
	figure := strings.TrimPrefix(out.Files[1].Path, "out/")
	want := "# Sales\nSee:\n\n![By \\[month\\]](" + figure + ")\n\n" + `| name\_1 | 50% \& up |
|---|---|
| \\input{x} \$#^\~ a\|b | 1.5 |
| \[x\] \*y\* \<b> {{table:a.ipynb}} | 20 |` + "\n\nDone.\n\n![](" + figure + ")\n"
	if got := r.Read("out/r.md"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	fails(t, r, "edit_document", args{"path": "out/r.md", "old": "figures", "new": ""}, "occurs 2 times")
	fails(t, r, "insert_table", args{"path": "out/r.md", "source": "a.ipynb#3", "anchor": "Costs"}, "occurs 0 times")
	fails(t, r, "insert_table", args{"path": "r.docx", "source": "a.ipynb#3"}, "write_docx")
}

func TestTextReportKeepsItsLineEndings(t *testing.T) {
	r := start(t)
	r.Write("g.ipynb", `{"cells":[{"outputs":[{"data":{"text/html":"<table><thead><tr><th></th><th></th><th>sum</th></tr><tr><th>land</th><th>city</th><th></th></tr></thead>`+
		`<tr><th rowspan=2>NO</th><th>Oslo</th><td>7</td></tr><tr><th>Bodø</th><td>12</td></tr></table>"}}]}]}`)
	r.Write("r.txt", "One\r\n\r\nTwo\r\n")
	works(t, r, "insert_table", args{"path": "r.txt", "source": "g.ipynb#1", "anchor": "One"})
	if got := r.Read("r.txt"); got != "One\r\n\r\nland  city  sum\r\n---------------\r\nNO    Oslo    7\r\nNO    Bodø   12\r\n\r\nTwo\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestLaTeXCompilesAndDataStaysText(t *testing.T) {
	t.Parallel()
	r := start(t)
	wide := "<tr>" + strings.Repeat("<td>rather a long remark</td>", 8) + "</tr>"
	r.Write("b.ipynb", `{"cells":[{"outputs":[{"data":{"text/html":"<table>`+strings.Repeat(wide, 40)+`</table><table>`+wide+wide+`</table>"}}]}]}`)
	works(t, r, "write_document", args{"path": "r.tex", "content": "\\documentclass{article}\n% \\usepackage{graphicx}\n\\begin{document}\n\\section{Sales}\n{{table:b.ipynb#1|Long}}\n{{table:b.ipynb#1.2}}\n\\end{document}\n"})
	works(t, r, "insert_chart", args{"path": "r.tex", "source": "a.ipynb#2", "anchor": `\section{Sales}`, "caption": "100% of it"})
	works(t, r, "insert_table", args{"path": "r.tex", "source": "a.ipynb#3"})
	if log := run(t, r.Path("."), "pdflatex", "-interaction=nonstopmode", "-halt-on-error", "r.tex"); strings.Contains(log, "Overfull") {
		t.Error(log)
	}
	works(t, r, "read_pdf", args{"path": "r.pdf"}, "Figure 1: 100% of it", "Table 1: Long", `\input{x}`, "50% & up", "[x] *y* <b>")
	works(t, r, "edit_document", args{"path": "r.tex", "old": "Sales", "new": "Продажи"}, "xelatex")
}
