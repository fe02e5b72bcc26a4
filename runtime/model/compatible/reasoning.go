package compatible

import (
	"bytes"
	"encoding/json"
	"strings"
)

// reasoning is what servers send beside a message, and want back with it.
type reasoning struct {
	Thoughts *string  `json:"reasoning_content,omitempty"`
	Details  []detail `json:"reasoning_details,omitempty"`
}

// detail is one block of OpenRouter's reasoning. Its fields differ by model, and all must go back.
type detail map[string]json.RawMessage

// join adds the next piece of a streamed block, and reports whether it was one.
func (d detail) join(next detail) bool {
	if d == nil || !bytes.Equal(d["type"], next["type"]) || !bytes.Equal(d["index"], next["index"]) || present(next["data"]) {
		return false
	}
	for key, value := range next {
		before := d[key]
		switch {
		case !present(before) || string(before) == `""`:
			d[key] = value
		case (key == "text" || key == "summary") && before[0] == '"' && value[0] == '"':
			d[key] = append(before[:len(before)-1], value[1:]...)
		}
	}
	return true
}

// thinkFilter removes the <think> block with which some local models begin their text.
type thinkFilter struct {
	held string
	over bool
}

const opening, closing = "<think>", "</think>"

// strip returns what of the next piece can be shown.
func (t *thinkFilter) strip(piece string) string {
	if t.over {
		return piece
	}
	t.held += piece
	text := strings.TrimLeft(t.held, " \n")
	if strings.HasPrefix(text, opening) {
		_, after, _ := strings.Cut(text, closing)
		text = strings.TrimLeft(after, " \n")
	} else if strings.HasPrefix(opening, text) {
		return ""
	}
	t.over = text != ""
	return text
}

// rest returns what was held back and turned out to be no such block.
func (t *thinkFilter) rest() string {
	if t.over || strings.Contains(t.held, opening) {
		return ""
	}
	return strings.TrimSpace(t.held)
}
