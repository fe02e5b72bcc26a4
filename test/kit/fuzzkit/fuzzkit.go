// Package fuzzkit holds the seeds and comparisons that fuzz targets share.
package fuzzkit

import (
	"strings"
	"unicode"
)

// Markdown has each construct that a reply or a document may use.
var Markdown = []string{
	"plain words",
	"# Title\n\n**bold _and_ `code`** ~~gone~~ a < b & c &copy; \\*",
	"- a\n  - b\n- [x] c\n\n7. d\n8. e\n\n---",
	"> quoted\n> > deeper\n> ```\n> x\n> ```",
	"```go\nx := a<b\n```\n\nafter",
	"[label](https://example.org/?a=1&b=2) <https://example.org> ![picture](a.png) [Ben](tg://user?id=2) https://example.org/x_(y).",
	"|Fruit|Price|\n|-|-:|\n|Apple|1.20|\n|梨|[b](https://example.org)|\n\ntext\n\n|a|\n|-|\n||",
	"<b>raw</b>\n\n<!-- note -->\n<!channel> <@U1> @here /undo",
	"می\u200cخواهم 👩‍👩‍👧 🇮🇷 e\u0301 漢字\r\nnext  \nline\n===",
	"a note[^1]\n\n[^1]: its text",
}

// Ink is text without its spaces and other characters that do not show.
func Ink(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Z, unicode.Cc, unicode.Cf) {
			return -1
		}
		return r
	}, text)
}

// Keeps reports whether the letters and digits of want are all in got, in order.
func Keeps(got, want string) bool {
	for _, r := range want {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			var found bool
			if _, got, found = strings.Cut(got, string(r)); !found {
				return false
			}
		}
	}
	return true
}
