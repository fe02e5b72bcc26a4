package telegram

import (
	"strings"
	"testing"

	"remora/test/kit/fuzzkit"
	"remora/test/kit/telegramtest"
)

func FuzzTelegramTakesAnyMarkdown(f *testing.F) {
	for _, source := range fuzzkit.Markdown {
		f.Add(source, uint8(0))
		f.Add(source+"\n\n", uint8(150))
	}
	f.Fuzz(func(t *testing.T, source string, more uint8) {
		// Repeats reach the limits, which a fuzzer's short inputs would not.
		for _, part := range split(strings.Repeat(source, 1+min(int(more), 10_000/(len(source)+1)))) {
			if seen, err := telegramtest.Read(toHTML(part)); err != nil || seen != part.String() {
				t.Fatalf("%.300q shows as %.300q: %v", toHTML(part), seen, err)
			}
		}
	})
}
