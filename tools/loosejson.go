package tools

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

var (
	fenced = regexp.MustCompile("(?s)^```\\w*\\s*(.*?)\\s*```$")
	// looseToken matches a string in either quotes, a bare word with any colon after it, a trailing comma, or a number.
	looseToken = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[A-Za-z_]\w*(?:\s*:)?|,\s*[}\]]|\d[\w.+-]*`)
	escape     = regexp.MustCompile(`(?s)\\u[[:xdigit:]]{4}|\\.|["\x00-\x1f]`)
	pythonic   = map[string]string{"True": "true", "False": "false", "None": "null"}
)

// readLoosely reads JSON as models miswrite it. Unlike the repair libraries it
// never closes a string or a list and never guesses at quotes, since a value
// that was cut short must not pass for whole.
func readLoosely(text string) (value any, ok bool) {
	text = fenced.ReplaceAllString(strings.TrimSpace(text), "$1")
	text = looseToken.ReplaceAllStringFunc(text, func(token string) string {
		switch {
		case token[0] == '"' || token[0] == '\'':
			return requote(token)
		case token[0] == ',':
			return token[len(token)-1:]
		case strings.HasSuffix(token, ":"):
			return `"` + strings.TrimSpace(token[:len(token)-1]) + `":`
		case pythonic[token] != "":
			return pythonic[token]
		}
		return token
	})
	readings := []string{text, strings.TrimSuffix(text, "}")}
	// The last brace may be forgotten, but only after a value that is plainly whole.
	if strings.LastIndexAny(text, `"]}`) == len(text)-1 {
		readings = append(readings, text+"}")
	}
	for _, reading := range readings {
		if json.Valid([]byte(reading)) {
			in := json.NewDecoder(strings.NewReader(reading))
			in.UseNumber()
			ok = in.Decode(&value) == nil
			return value, ok
		}
	}
	return nil, false
}

// requote makes a JSON string of a quoted one, or returns it unchanged if it has two readings.
func requote(quoted string) string {
	stray, control := false, false
	body := escape.ReplaceAllStringFunc(quoted[1:len(quoted)-1], func(s string) string {
		switch {
		case s == `"`:
			return `\"`
		case len(s) == 1:
			return fmt.Sprintf(`\u%04x`, s[0])
		case s == `\'` && quoted[0] == '\'':
			return `'`
		case s == `\'`, s == `\"`:
			return s
		case len(s) == 6 || strings.ContainsAny(s[1:], `\/bfnrt`):
			control = true
			return s
		}
		stray = true
		return `\` + s
	})
	// In C:\new\docs, one backslash that is plainly literal puts the other in doubt.
	if stray && control {
		return quoted
	}
	return `"` + body + `"`
}
