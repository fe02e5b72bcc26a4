package slack

import (
	"encoding/json"
	"strings"
	"testing"

	"remora/adapters/internal/markup"
	"remora/test/kit/fuzzkit"
	"remora/test/kit/slacktest"
)

func FuzzSlackTakesAnyMarkdown(f *testing.F) {
	for _, source := range fuzzkit.Markdown {
		f.Add(source, uint8(0))
		f.Add(source+"\n\n", uint8(150))
	}
	f.Fuzz(func(t *testing.T, source string, more uint8) {
		// Repeats reach the limits, which a fuzzer's short inputs would not.
		source = strings.Repeat(source, 1+min(int(more), 10_000/(len(source)+1)))
		var seen, want strings.Builder
		for _, p := range render(source, nil) {
			rich, _ := json.Marshal(p.blocks)
			simple, _ := json.Marshal(p.simplified())
			shown, err := slacktest.Read(p.text, rich)
			if _, simpleErr := slacktest.Read(p.text, simple); err != nil || simpleErr != nil {
				t.Fatalf("%.500s: %v; simplified: %v", rich, err, simpleErr)
			}
			seen.WriteString(shown)
		}
		for _, section := range markup.Sections(source, fitsTable) {
			if section.Rows == nil {
				want.WriteString(section.Text.String())
			}
			for _, row := range section.Rows {
				for _, cell := range row {
					want.WriteString(cell.String())
				}
			}
		}
		if !fuzzkit.Keeps(seen.String(), want.String()) {
			t.Errorf("%.300q shows as %.300q", &want, &seen)
		}
	})
}
