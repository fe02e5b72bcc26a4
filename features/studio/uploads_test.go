package studio

import (
	"image"
	"strings"
	"testing"

	"remora/test/kit/clips"
	"remora/test/kit/rig"
)

func TestAnUploadIsFoundByItsNameAlone(t *testing.T) {
	r := start(t)
	r.Write("attachments/a.jpg", clips.Quadrants(1))
	const halve = `{"input":"a.jpg","operation":"resize","scale":0.5}`
	clips.WantCorners(t, clips.Decode(t, rig.Made(t, r, "image_edit", halve)), image.Pt(32, 16), red, green, blue, white)
	// A file that has the very path comes first.
	r.Write("a.jpg", clips.Quadrants(2))
	clips.WantCorners(t, clips.Decode(t, rig.Made(t, r, "image_edit", halve)), image.Pt(32, 16), green, red, white, blue)
	if out := r.Tool("media_info", `{"input":"b.jpg"}`); !strings.Contains(out.Text, "There is no file b.jpg") {
		t.Error(out.Text)
	}
}
