package agent

import (
	"errors"
	"regexp"
	"strings"

	"remora/locales"
)

// advice returns what a model needs to get past an error that is worded for people.
// It starts a new line, which the step card does not show.
func advice(err error) string {
	switch {
	case errors.Is(err, locales.New("workspace.missing")), errors.Is(err, locales.New("workspace.outside")):
		return "\nPaths are relative to the workspace, and the user's uploads are in attachments/. Correct the path and call again."
	case errors.Is(err, locales.New("refused.unknown")):
		return "\nUse one of your tools, or get more with load_tools."
	}
	return ""
}

// echoedNotes matches the mode and time notes, which small models copy to the top of a reply.
var echoedNotes = regexp.MustCompile(`^(\s*\[(Mode: (plan|ask|auto|yolo)|[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d [A-Z][^\]\n]*)\](\s+|$))+`)

// spoken returns the part of a model's text that is meant for the person.
func spoken(text string) string {
	return strings.TrimSpace(echoedNotes.ReplaceAllString(text, ""))
}
