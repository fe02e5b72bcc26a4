package notebook

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzAddingACellKeepsTheRest(f *testing.F) {
	made := New()
	made.Add("markdown", "# Title")
	made.Add("code", "print(1)\n").Outputs = []Output{
		{Type: "stream", Name: "stdout", Text: "\x1b[31m1\x1b[0m"},
		{Type: "display_data", Data: map[string]json.RawMessage{"text/plain": []byte(`["a\n","b"]`), "image/png": []byte(`"AAAA"`)}},
		{Type: "error", Error: new("E"), Value: new(""), Traceback: []string{"here"}},
	}
	seed, _ := made.Bytes()
	f.Add(seed)
	f.Add([]byte(`{"nbformat":4,"cells":[{"source":["a\n","b"]}]}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		before, err := Read("a.ipynb", bytes.NewReader(content))
		if err != nil {
			return
		}
		before.Add("code", "x")
		saved, err := before.Bytes()
		after, readErr := Read("a.ipynb", bytes.NewReader(saved))
		if err != nil || readErr != nil || len(after.Cells) != len(before.Cells) {
			t.Fatalf("saved as %s: %v, %v", saved, err, readErr)
		}
		for i, was := range before.Cells {
			is := after.Cells[i]
			if is.Source != was.Source || is.Type != was.Type || is.ID != was.ID || len(is.Outputs) != len(was.Outputs) {
				t.Fatalf("%+v became %+v", was, is)
			}
			for o, output := range was.Outputs {
				if is.Outputs[o].Plain() != output.Plain() || !bytes.Equal(is.Outputs[o].Picture(), output.Picture()) {
					t.Errorf("%+v became %+v", output, is.Outputs[o])
				}
			}
		}
	})
}
