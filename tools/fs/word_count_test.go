package fs

import (
	"testing"

	"remora/test/kit/rig"
)

func TestWordCount(t *testing.T) {
	r := rig.New(t)
	r.Write("poem.txt", "Roses are red\nسلام دنیا\n")

	// One call through the gate, as `remora tool` makes it.
	if out := r.Tool("word_count", `{"path": "poem.txt"}`); out.Text != "2 lines, 5 words, 24 characters" {
		t.Errorf("got %q", out.Text)
	}
	for _, bad := range []string{`{}`, `{"path": "missing.txt"}`, `{"path": "../poem.txt"}`} {
		if out := r.Tool("word_count", bad); !out.Failed {
			t.Errorf("%s gave %q", bad, out.Text)
		}
	}

	// A whole conversation. The scripted model calls the tool, then repeats its result.
	r.Model.Script(rig.Calls(rig.Call("word_count", `{"path": "poem.txt"}`)))
	r.Say("How long is my poem?")
	r.Await("5 words")
}
