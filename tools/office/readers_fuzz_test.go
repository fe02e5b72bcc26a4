package office

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"remora/test/kit/fuzzkit"
	"remora/tools/office/internal/docx"
	"remora/tools/office/internal/pptx"
	"remora/tools/office/internal/report"
	"remora/tools/office/internal/rich"
	"remora/tools/office/ooxml"
)

func writeWords(format string, blocks []rich.Block) ([]byte, error) {
	var out bytes.Buffer
	if format == "docx" {
		err := docx.Write(&out, docx.Document{Blocks: blocks, Picture: func(string) (rich.Picture, error) { return rich.Picture{}, errors.ErrUnsupported }})
		return out.Bytes(), err
	}
	chart := &pptx.Chart{Type: "bar", Categories: []string{"a"}, Series: []pptx.Series{{Name: "b", Values: []*float64{new(1.5)}}}}
	_, err := pptx.Write(&out, pptx.Deck{Theme: "ocean", Slides: []pptx.Slide{
		{Title: "Words", Notes: "Notes", Words: blocks}, {Title: "Figures", Chart: chart, Table: [][]rich.Line{{rich.Plain("c")}, {rich.Plain("d")}}},
	}})
	return out.Bytes(), err
}

func readWords(t *testing.T, format string, file []byte) (string, error) {
	pkg, err := ooxml.Open(bytes.NewReader(file), int64(len(file)), format)
	if err != nil {
		return "", err
	} else if format == "docx" {
		return docx.Read(pkg)
	}
	return pptx.Read(t.Context(), pkg)
}

func FuzzWrittenWordsAreReadBack(f *testing.F) {
	for _, source := range fuzzkit.Markdown {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		// Tools get their text from JSON.
		if !utf8.ValidString(source) {
			return
		}
		blocks := rich.Parse(source)
		// A slide takes its table apart from its words.
		words := slices.DeleteFunc(slices.Clone(blocks), func(b rich.Block) bool { return b.Kind == rich.Table })
		for format, blocks := range map[string][]rich.Block{"docx": blocks, "pptx": words} {
			file, err := writeWords(format, blocks)
			if err != nil {
				continue
			}
			got, err := readWords(t, format, file)
			if err != nil {
				t.Fatalf("%s: %v", format, err)
			}
			for _, block := range blocks {
				if !fuzzkit.Keeps(got, block.Line.String()) {
					t.Errorf("%s: %q is missing from %q", format, block.Line, got)
				}
			}
		}
	})
}

func fuzzDamaged(f *testing.F, format string) {
	source := slices.DeleteFunc(slices.Clone(fuzzkit.Markdown), func(s string) bool { return strings.Contains(s, "![") })
	file, err := writeWords(format, rich.Parse(strings.Join(source, "\n\n")))
	if err != nil {
		f.Fatal(err)
	}
	with := fuzzkit.Parts(f, file)
	f.Fuzz(func(t *testing.T, part uint8, content []byte) {
		damaged := with(part, content)
		// A number in the file must not be able to make a text of any size.
		if text, err := readWords(t, format, damaged); err == nil && (!utf8.ValidString(text) || len(text) > 20*len(damaged)) {
			t.Errorf("%d bytes gave %d: %.300q", len(damaged), len(text), text)
		}
	})
}

func FuzzDamagedDocument(f *testing.F) { fuzzDamaged(f, "docx") }

func FuzzDamagedDeck(f *testing.F) { fuzzDamaged(f, "pptx") }

func FuzzANotebooksTableIsSquare(f *testing.F) {
	f.Add(`<table><thead><tr><th></th><th colspan="2">a</th></tr><tr><th>i</th><th></th><th></th></tr></thead><tr><th rowspan="2">0</th><td>1</td><td>2</td></tr><tr><td>3</td></tr></table>`, "")
	f.Add("", "|a|b|\n|-|-|\n|1|")
	f.Fuzz(func(t *testing.T, page, markdown string) {
		data, _ := json.Marshal(map[string]string{"text/html": page, "text/markdown": markdown})
		notebook, err := report.ParseNotebook([]byte(`{"cells":[{"outputs":[{"data":` + string(data) + `}]}]}`))
		if err != nil {
			t.Fatal(err)
		}
		rows, err := notebook.Table("1")
		if err != nil {
			return
		}
		if len(rows) == 0 || slices.ContainsFunc(rows, func(row []string) bool { return len(row) == 0 || len(row) != len(rows[0]) }) {
			t.Fatalf("the table is %q", rows)
		}
		for _, name := range []string{"a.md", "a.tex", "a.txt"} {
			if syntax, err := report.SyntaxOf(name); err != nil || !utf8.ValidString(syntax.Table(rows, "")) {
				t.Errorf("%s cannot hold %q: %v", name, rows, err)
			}
		}
	})
}
