package telegram_test

import (
	"strings"

	"remora/internal/kit/rig"
)

// lastRequest returns all the text that the model was last given.
func lastRequest(r *rig.Rig) string {
	requests := r.Model.Requests()
	var b strings.Builder
	for _, msg := range requests[len(requests)-1].Messages {
		for _, part := range msg.Parts {
			b.WriteString(part.Text + "\n")
		}
		for _, result := range msg.Results {
			b.WriteString(result.Text + "\n")
		}
	}
	return b.String()
}

func inOrder(text string, pieces ...string) bool {
	for _, piece := range pieces {
		var found bool
		if _, text, found = strings.Cut(text, piece); !found {
			return false
		}
	}
	return true
}
