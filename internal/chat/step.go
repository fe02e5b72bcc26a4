package chat

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// StepState is how far a tool call has come.
type StepState string

// The states of a step.
const (
	StepRunning StepState = "running"
	StepWaiting StepState = "waiting"
	StepDone    StepState = "done"
	StepFailed  StepState = "failed"
	StepDenied  StepState = "denied"
)

// Step is one tool call on a step card. Its strings are plain text.
type Step struct {
	ID     string        `json:"id"`
	Tool   string        `json:"tool"`
	Args   string        `json:"args,omitempty"`
	State  StepState     `json:"state"`
	Took   time.Duration `json:"took,omitempty"`
	Result string        `json:"result,omitempty"` // or the progress, while running
}

var stepIcons = map[StepState]string{
	StepRunning: "⏳", StepWaiting: "✋", StepDone: "✅", StepFailed: "⚠️", StepDenied: "🚫",
}

// Markdown returns the step's state, tool and arguments on one line.
func (s Step) Markdown() string {
	return strings.TrimSpace(fmt.Sprintf("%s **%s** %s", stepIcons[s.State], Escape(s.Tool), Code(s.Args)))
}

// Summarize lists a call's argument values in the order given.
func Summarize(args string) string {
	decoder := json.NewDecoder(strings.NewReader(args))
	var values []string
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		name, _ := decoder.Token()
		var raw json.RawMessage
		if err = decoder.Decode(&raw); err != nil {
			break
		}
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = fmt.Sprintf("%v=%s", name, raw)
		}
		values = append(values, strings.Join(strings.Fields(Clip(text, 60)), " "))
	}
	return Reveal(Clip(strings.Join(values, " "), 80))
}
