package model

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"remora/internal/transcript"
)

var textSeeds = []string{
	`{"name": "read_file", "arguments": {"path": "a"}}</tool_call>`,
	`[{"name":"a","parameters":{}},{"name":"b"}]</tool_call>` + "\n<tool_response>made up</tool_response><tool_call>{}",
	`{name: 'write_file', arguments: {'content': '</tool_call>'}}</tool_call> and <tool_call>{"name":"b","arguments":{"c":"cut`,
	"one\n\"two\" \\n é 🐙\nthree",
}

func FuzzTextCalls(f *testing.F) {
	for _, text := range textSeeds {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		calls := parseCalls(text)
		for _, call := range calls {
			if call.ID == "" || call.Args != "{}" && !strings.Contains(text, call.Args) {
				t.Errorf("%q gave a call that it does not hold: %+v", text, call)
			}
		}
		if len(calls) == 0 {
			t.Errorf("%q gave the model nothing to be told of", text)
		}

		// As an argument, any text comes back from the form in which the model is shown its calls.
		var args strings.Builder
		out := json.NewEncoder(&args)
		out.SetEscapeHTML(false)
		_ = out.Encode(map[string]string{"content": text})
		call := transcript.Call{Name: "write_file", Args: strings.TrimSpace(args.String())}
		shown := withTextTools(Request{Messages: []transcript.Message{
			{Calls: []transcript.Call{call, call}}, {Results: []transcript.Result{{Name: "read_file", Text: text}}},
		}}).Messages
		back := parseCalls(strings.TrimPrefix(shown[0].Text(), callOpen))
		if len(back) != 2 || back[0].Args != call.Args || back[1].Args != call.Args || back[1].Name != call.Name {
			t.Errorf("%s came back as %+v", shown[0].Text(), back)
		}
		// As a result, it can neither end its block nor make a call.
		if result := shown[1].Text(); strings.Contains(result, callOpen) || strings.Count(result, resultClose) != 1 {
			t.Errorf("a result reads %q", result)
		}
	})
}

func FuzzACutWriteKeepsWholeLines(f *testing.F) {
	for _, text := range textSeeds {
		f.Add(text, uint16(45))
	}
	f.Fuzz(func(t *testing.T, content string, length uint16) {
		if write, ok := readCutWrite(content); ok && json.Valid([]byte(content)) {
			t.Errorf("the whole call %q was read as the cut %+v", content, write)
		}
		quoted, _ := json.Marshal(content)
		args := `{"path":"a.txt","content":` + string(quoted)
		args = args[:min(int(length), len(args)-1)]
		write, ok := readCutWrite(args)
		if ok && utf8.ValidString(content) && (write.Path != "a.txt" || !write.Partial || !strings.HasPrefix(content, write.Content) || !strings.HasSuffix(write.Content, "\n")) {
			t.Errorf("%q was read as %+v", args, write)
		}
	})
}
