package slack

import (
	"strings"
	"testing"

	"remora/locales"
)

func TestCommandsAreRewrittenInEveryLanguage(t *testing.T) {
	for _, lang := range locales.Languages() {
		got := render(locales.New("start.welcome").Markdown(lang), map[string]bool{"undo": true, "help": true})[0].plain
		if !strings.Contains(got, "!undo") || !strings.Contains(got, "!help") {
			t.Errorf("%s: %s", lang, got)
		}
	}
}
