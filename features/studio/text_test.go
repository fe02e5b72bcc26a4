package studio

import (
	"errors"
	"image"
	"strings"
	"testing"

	"remora/locales"
	"remora/test/kit/clips"
)

// ink returns the bright shapes of a picture from left to right, split wherever a column is dark.
func ink(picture image.Image) (shapes []image.Rectangle) {
	size, apart := picture.Bounds().Size(), true
	for x := range size.X {
		var column image.Rectangle
		for y := range size.Y {
			if _, g, _, _ := picture.At(x, y).RGBA(); g > 0x6000 {
				column = column.Union(image.Rect(x, y, x+1, y+1))
			}
		}
		if !column.Empty() && apart {
			shapes = append(shapes, column)
		} else if !column.Empty() {
			shapes[len(shapes)-1] = shapes[len(shapes)-1].Union(column)
		}
		apart = column.Empty()
	}
	return shapes
}

func TestCaptionsAreReadBack(t *testing.T) {
	r := start(t)
	clips.Make(t, r.Path("a.png"), "-f lavfi -i color=white:s=600x300 -frames:v 1")
	for language, text := range map[string]string{
		"eng":     `It's 100%: {one} \Now`,
		"fas":     "صبح بخیر دوستان",
		"rus":     "Доброе утро",
		"chi_sim": "今天天气很好我们一起去公园散步然后回家吃饭",
	} {
		made(t, r, "image_edit", `{"input":"a.png","output":"`+language+`.png","text":"`+strings.ReplaceAll(text, `\`, `\\`)+`","color":"black","font_size":44,"position":"center"}`)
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

func TestRightToLeftSubtitles(t *testing.T) {
	r := start(t)
	clips.Make(t, r.Path("a.mp4"), "-f lavfi -i color=s=640x160:r=2:d=3")
	r.Write("a.srt", "1\n00:00:00,000 --> 00:00:01,000\nבוקר טוב 2027!\n\n2\n00:00:01,000 --> 00:00:02,000\nصباح الخير\n")
	frames := clips.Frames(t, made(t, r, "media_subtitles", `{"input":"a.mp4","srt":"a.srt","font_size":60}`), 6)
	hebrew, arabic := ink(frames[1]), ink(frames[2])
	// From the left: a narrow exclamation mark, four digits of one height, then seven letters.
	if len(hebrew) != 12 || hebrew[0].Dx() > 14 || hebrew[1].Dx() < 24 || max(hebrew[1].Dy(), hebrew[4].Dy())-min(hebrew[1].Dy(), hebrew[4].Dy()) > 2 {
		t.Errorf("Hebrew: %v", hebrew)
	}
	// Nine letters join into four shapes.
	if len(arabic) != 4 || len(ink(frames[4])) != 0 {
		t.Errorf("Arabic: %v, and then %v", arabic, ink(frames[4]))
	}
	soft := made(t, r, "media_subtitles", `{"input":"a.mp4","srt":"00:00.000 --> 00:01.000\nhi","burn":false}`)
	if facts := clips.Probe(t, soft); facts.Subtitle.Codec != "mov_text" || len(ink(clips.Frames(t, soft, 1)[0])) > 0 {
		t.Errorf("%+v", facts.Subtitle)
	}
}
