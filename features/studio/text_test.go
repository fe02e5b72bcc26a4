package studio

import (
	"errors"
	"strings"
	"testing"

	"remora/locales"
	"remora/test/kit/clips"
	"remora/test/kit/rig"
)

func TestCaptionsAreReadBack(t *testing.T) {
	r := start(t)
	clips.Make(t, r.Path("a.png"), "-f lavfi -i color=white:s=600x300 -frames:v 1")
	for language, text := range map[string]string{
		"eng":     `It's 100%: {one} \Now`,
		"fas":     "صبح بخیر دوستان",
		"rus":     "Доброе утро",
		"chi_sim": "今天天气很好我们一起去公园散步然后回家吃饭",
	} {
		rig.Made(t, r, "image_edit", `{"input":"a.png","output":"`+language+`.png","text":"`+strings.ReplaceAll(text, `\`, `\\`)+`","color":"black","font_size":44,"position":"center"}`)
		out := r.Tool("ocr_image", `{"path":"`+language+`.png","languages":"`+language+`"}`)
		// The Chinese is too long for one line, so it is whole only if it wrapped.
		if strings.Join(strings.Fields(out.Text), "") != strings.Join(strings.Fields(text), "") {
			t.Errorf("wrote %q, read %q", text, out.Text)
		}
	}
	if out := r.Tool("ocr_image", `{"path":"a.png"}`); out.Failed || !strings.Contains(out.Text, "no text") {
		t.Error(out.Text)
	}
	if out := r.Tool("ocr_image", `{"path":"a.png","languages":["eng","xyz"]}`); !errors.Is(out.Err, locales.New("media.no_language")) {
		t.Error(out.Text)
	}
}
