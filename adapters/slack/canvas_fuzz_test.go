package slack

import (
	"html"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"remora/test/kit/fuzzkit"
)

func FuzzACanvasKeepsItsWords(f *testing.F) {
	for _, text := range fuzzkit.Markdown {
		f.Add(text, `<ul><li>a<table><tr><td colspan="3">b`)
	}
	f.Fuzz(func(t *testing.T, text, after string) {
		if !utf8.ValidString(text) || len(text)+len(after) > 2000 {
			t.Skip()
		}
		words := html.EscapeString(text)
		body, err := readCanvas(strings.NewReader("<h1>" + words + "</h1><table><tr><td>x</td></tr><tr><td>" + words + "</td></tr></table>" + after))
		if err != nil {
			return
		}
		if got, _ := io.ReadAll(body); !fuzzkit.Keeps(string(got), text+text) {
			t.Errorf("%q became %q", text, got)
		}
	})
}
