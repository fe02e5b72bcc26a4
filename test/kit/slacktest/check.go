package slacktest

import (
	"fmt"
	"net/url"
)

// Read returns what a reader sees of a message with this text and these blocks, or why Slack would refuse it.
func Read(text string, blocks []byte) (string, error) {
	s := workspace{ledger: &ledger{}}
	var m Message
	if s.fill(&m, url.Values{"text": {text}, "blocks": {string(blocks)}}) != nil {
		return "", fmt.Errorf("%v", s.mistakes)
	}
	return m.Text, nil
}
