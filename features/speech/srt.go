package speech

import (
	"fmt"
	"math"
	"strings"

	"remora/runtime/model"
)

// toSRT lays the cues out as a subtitle file, one on screen at a time.
func toSRT(cues []model.Cue) string {
	var b strings.Builder
	n, lastEnd := 0, 0.0
	for _, cue := range cues {
		text := strings.Join(strings.Fields(strings.ReplaceAll(cue.Text, "-->", "→")), " ")
		if text == "" {
			continue
		}
		start := max(cue.Start, lastEnd)
		n++
		lastEnd = max(cue.End, start+0.3)
		fmt.Fprintf(&b, "%d\n%s --> %s\n%s\n\n", n, stamp(start), stamp(lastEnd), text)
	}
	return b.String()
}

func stamp(seconds float64) string {
	ms := int(math.Round(seconds * 1000))
	return fmt.Sprintf("%02d:%02d:%02d,%03d", ms/3_600_000, ms/60_000%60, ms/1000%60, ms%1000)
}
