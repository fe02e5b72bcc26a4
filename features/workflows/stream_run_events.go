package workflows

import (
	"fmt"
	"strings"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/store"
	"remora/tools"
)

const (
	// A page ends with the message that takes it past pageBytes, and has at most pageMessages.
	pageBytes    = 12_000
	pageMessages = 50
	eventLength  = 300
)

type streamInput struct {
	RunID       string `json:"run_id" jsonschema:"from delegate_run, or workflow_id/node" min:"1"`
	After       uint64 `json:"after,omitempty" jsonschema:"the cursor from the last call"`
	WaitSeconds int    `json:"wait_seconds,omitempty" jsonschema:"with nothing new, wait this long at most for more" min:"0" max:"86400"`
}

func streamRunEvents() *tools.Tool {
	return statusTool("stream_run_events",
		"List what a background run has said, called and got back since a cursor, and get the next cursor.",
		func(in streamInput) statusQuery {
			return statusQuery{id: in.RunID, seconds: in.WaitSeconds, after: &in.After}
		})
}

// eventPage reads the run's history, whose numbers are the cursors.
func eventPage(tx *store.Tx, t target, cursor uint64) tools.Result {
	last := store.History.Last(tx, t.node.Conversation)
	if cursor > last {
		// The node was replaced, and its history began again.
		cursor = 0
	}
	var page strings.Builder
	for _, entry := range store.History.After(tx, t.node.Conversation, cursor, pageMessages) {
		if page.Len() > pageBytes {
			break
		}
		cursor = entry.Seq
		for _, event := range eventsOf(entry.Value) {
			fmt.Fprintf(&page, "%d %s\n", cursor, chat.Clip(oneLine(event), eventLength))
		}
	}
	result := t.describe(tx)
	fmt.Fprintf(&page, "cursor: %d", cursor)
	if cursor < last {
		page.WriteString(" (there are more)")
	}
	result.Text += "\nEvents:\n" + page.String()
	return result
}

func eventsOf(msg transcript.Message) (list []string) {
	switch {
	case msg.Role == transcript.User:
		list = append(list, "was given instructions")
	case msg.Text() != "":
		list = append(list, "said: "+msg.Text())
	}
	for _, call := range msg.Calls {
		list = append(list, "called "+call.Name+" "+call.Args)
	}
	for _, result := range msg.Results {
		outcome := " returned: "
		if result.Failed {
			outcome = " failed: "
		}
		list = append(list, result.Name+outcome+result.Text)
	}
	return list
}
