package slacktest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// block is any block, element or stream chunk.
type block struct {
	Type, URL, Value, Title, Status, ID string

	TaskID          string `json:"task_id"`
	ActionID        string `json:"action_id"`
	Text, Style     json.RawMessage
	Details, Output json.RawMessage
	Elements        []block
	Tasks           []block
	Blocks          []block
	Rows            [][]block
}

// pings matches what notifies people wherever Slack parses text.
var pings = regexp.MustCompile(`<!(channel|here|everyone|subteam)|<@[UW]`)

// view is what a list of blocks shows, and which rules it breaks.
type view struct {
	text    strings.Builder
	buttons []Button
	tasks   []Task
	tables  int
	size    int
	faults  []string
}

func (v *view) require(ok bool, format string, args ...any) {
	if !ok {
		v.faults = append(v.faults, fmt.Sprintf(format, args...))
	}
}

func (v *view) words(text string, limit int) string {
	n := utf8.RuneCountInString(text)
	v.size += n
	v.require(n > 0 && n <= limit, "a text of %d characters where 1 to %d fit", n, limit)
	v.require(!pings.MatchString(text), "%q notifies people", text)
	return text
}

// label reads a text object.
func (v *view) label(raw json.RawMessage, limit int) string {
	var text struct{ Type, Text string }
	v.require(json.Unmarshal(raw, &text) == nil && text.Type == "plain_text", "%s is not plain text", raw)
	return v.words(text.Text, limit)
}

func asString(raw json.RawMessage) (text string) {
	_ = json.Unmarshal(raw, &text)
	return text
}

func (v *view) blocks(blocks []block) {
	v.require(len(blocks) <= 50, "%d blocks", len(blocks))
	for _, b := range blocks {
		switch b.Type {
		case "rich_text":
			v.text.WriteString(v.richText(b) + "\n")
		case "section":
			v.text.WriteString(v.label(b.Text, 3000) + "\n")
		case "actions":
			v.actions(b)
		case "table":
			v.table(b)
		case "plan":
			v.plan(b)
		default:
			v.require(false, "an unknown block %q", b.Type)
		}
	}
	v.require(v.size <= 13000, "%d characters in all", v.size)
}

func (v *view) richText(b block) string {
	v.require(b.Type == "rich_text" && len(b.Elements) > 0, "empty rich text")
	var lines []string
	for _, part := range b.Elements {
		known := slices.Contains([]string{"rich_text_section", "rich_text_quote", "rich_text_preformatted"}, part.Type)
		v.require(known && len(part.Elements) > 0, "an empty or unknown %q", part.Type)
		line := ""
		for _, e := range part.Elements {
			v.require(e.Type == "text" || e.Type == "link" && strings.HasPrefix(e.URL, "http"), "an element %q %s", e.Type, e.URL)
			line += v.words(asString(e.Text), 13000)
			v.size += len(e.URL)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func (v *view) actions(b block) {
	v.require(len(b.Elements) > 0 && len(b.Elements) <= 25, "%d buttons in a row", len(b.Elements))
	for _, e := range b.Elements {
		button := Button{Label: v.label(e.Text, 75), Value: e.Value, URL: e.URL, Style: asString(e.Style), action: e.ActionID}
		v.require(e.Type == "button" && len(e.Value) <= 2000 && len(e.URL) <= 3000, "a bad button %q", button.Label)
		v.require(slices.Contains([]string{"", "primary", "danger"}, button.Style), "the style %q", button.Style)
		v.require(!slices.ContainsFunc(v.buttons, func(b Button) bool { return b.action == e.ActionID }), "the action %q twice", e.ActionID)
		v.buttons = append(v.buttons, button)
	}
}

func (v *view) table(b block) {
	v.tables++
	v.require(v.tables == 1 && len(b.Rows) > 0 && len(b.Rows) <= 100, "table %d has %d rows", v.tables, len(b.Rows))
	for _, row := range b.Rows {
		v.require(len(row) <= 20 && len(row) == len(b.Rows[0]), "a row of %d cells", len(row))
		var cells []string
		for _, cell := range row {
			cells = append(cells, v.richText(cell))
		}
		v.text.WriteString(strings.Join(cells, " | ") + "\n")
	}
}

func (v *view) plan(b block) {
	v.words(b.Title, 256)
	optional := func(raw json.RawMessage) string {
		var rich block
		if json.Unmarshal(raw, &rich) != nil {
			return ""
		}
		return v.richText(rich)
	}
	for _, task := range b.Tasks {
		v.task(Task{ID: task.TaskID, Title: task.Title, Status: task.Status, Details: optional(task.Details), Output: optional(task.Output)})
	}
}

// task adds a task, or updates one as a stream does: details and output pile up.
func (v *view) task(task Task) {
	v.words(task.Title, 256)
	v.require(task.ID != "" && slices.Contains([]string{"pending", "in_progress", "complete", "error"}, task.Status), "a bad task %+v", task)
	v.require(!pings.MatchString(task.Details+task.Output), "the task %+v notifies people", task)
	if i := slices.IndexFunc(v.tasks, func(t Task) bool { return t.ID == task.ID }); i >= 0 {
		task.Details, task.Output = v.tasks[i].Details+task.Details, v.tasks[i].Output+task.Output
		v.tasks[i] = task
		return
	}
	v.tasks = append(v.tasks, task)
}

func (v *view) chunks(chunks []block) {
	for _, c := range chunks {
		switch c.Type {
		case "markdown_text":
			v.text.WriteString(asString(c.Text))
		case "plan_update":
			v.words(c.Title, 256)
		case "task_update":
			v.task(Task{ID: c.ID, Title: c.Title, Status: c.Status, Details: asString(c.Details), Output: asString(c.Output)})
		case "blocks":
			v.blocks(c.Blocks)
		default:
			v.require(false, "an unknown chunk %q", c.Type)
		}
	}
	// A mention can be split between chunks.
	if v.text.Len() > 0 {
		v.words(v.text.String(), 12000)
	}
}
