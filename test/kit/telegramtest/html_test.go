package telegramtest

import (
	"strings"
	"testing"
)

func TestMarkupThatTelegramRefusesIsRefused(t *testing.T) {
	for _, raw := range []string{
		"<p>a</p>", "a<br>", "<b>a", "<b><i>a</b></i>", "3 < 5", "R&D", "&copy;", "<b><code>a</code></b>", "<pre><b>a</b></pre>", "<span>a</span>",
		"<blockquote><blockquote>a</blockquote></blockquote>", `<a href="x"><a href="y">a</a></a>`, "\xff",
		strings.Repeat("🐙", 2049), strings.Repeat("<b>a</b>", 101), `<a href="` + strings.Repeat("x", 32768) + `">a</a>`,
	} {
		if _, fault := visible(raw, "HTML", 4096); fault == nil {
			t.Errorf("accepted %.60q", raw)
		}
	}
	if text, fault := visible(`<blockquote><pre><code class="language-go">a &lt; &#98;</code></pre></blockquote>`, "HTML", 5); text != "a < b" || fault != nil {
		t.Errorf("got %q, %v", text, fault)
	}
}
