package studio

import (
	"strings"
	"testing"

	"remora/test/kit/clips"
)

func TestEmojiThatCannotBeDrawnAreNamed(t *testing.T) {
	r := start(t)
	clips.Make(t, r.Path("a.mp4"), "-f lavfi -i color=size=64x64:duration=0.2 -pix_fmt yuv420p")
	clips.Make(t, r.Path("a.png"), "-f lavfi -i color=size=64x64 -frames:v 1")
	for tool, input := range map[string]string{"media_edit": "a.mp4", "image_edit": "a.png"} {
		call := `{"input":"` + input + `","operation":"text","text":"`
		if out := r.Tool(tool, call+`Party 🥳🥳"}`); out.Failed || !strings.HasSuffix(out.Text, "left out: 🥳") || !strings.HasSuffix(out.Say, "left out: 🥳") {
			t.Errorf("%s: %s", tool, out.Text)
		}
		if out := r.Tool(tool, call+`🥳 🤩"}`); !out.Failed || !strings.Contains(out.Text, "nothing else") {
			t.Errorf("%s: %s", tool, out.Text)
		}
		if out := r.Tool(tool, call+`Party"}`); out.Failed || out.Say != "" {
			t.Errorf("%s: %s", tool, out.Text)
		}
	}
}
