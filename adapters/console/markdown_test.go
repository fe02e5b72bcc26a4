package console

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"remora/internal/chat"
)

func TestRender(t *testing.T) {
	for source, want := range map[string]string{
		"<script>\nalert(1)\n</script>":   "&lt;script&gt;<br>\nalert(1)",
		"use <b>bold</b>":                 "use &lt;b&gt;bold&lt;/b&gt;",
		"![cat](https://x.example/c.png)": `<a href="https://x.example/c.png" target="_blank" rel="noopener noreferrer">cat</a>`,
		"[run](javascript:alert(1))":      `<p dir="auto">run</p>`,
		"[in](/console/api/events)":       `<p dir="auto">in</p>`,
		"see https://x.example/a?b=1&c":   `>https://x.example/a?b=1&amp;c</a>`,
		"| a |\n|--:|\n| ~~1~~ |":         `<td align="right"><del>1</del></td>`,
		chat.Fence("diff", "--- a\n+++ b\n@@ -1 +1 @@\n--- <i>\n+new"): `<span class="place">@@ -1 +1 @@` + "\n" +
			`</span><span class="removed">--- &lt;i&gt;` + "\n" + `</span><span class="added">+new`,
	} {
		if got := render(source); !strings.Contains(got, want) {
			t.Errorf("%q gave %q, want %q in it", source, got, want)
		}
	}
}

func TestRenderMakesOnlyKnownTags(t *testing.T) {
	known := regexp.MustCompile(`</?(p|br|hr|h[1-6]|em|strong|del|code|pre|span|a|ul|ol|li|blockquote|table|thead|tbody|tr|th|td)` +
		`( (dir|class|align|start|target|rel)="[\w ]*"| href="(https?://|mailto:)[^"<>]*")*>`)
	pieces := []string{
		"<", ">", "<img src=x onerror=y>", "<div>", "<!--", "\"", "'", "[", "](", ")", "![", "]: ", "http://a.example/", "javascript:",
		"&#x6a;", "&quot;", "\n", "\n\n", "```", "diff", "`", "*", "|", "-", "# ", "> ", "1. ", "    ", "a@b.example", "\\", "x", " ",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var source strings.Builder
		for range random.IntN(14) {
			source.WriteString(pieces[random.IntN(len(pieces))])
		}
		if got := render(source.String()); strings.Contains(known.ReplaceAllString(got, ""), "<") {
			t.Fatalf("%q gave %q", source.String(), got)
		}
	}
}
