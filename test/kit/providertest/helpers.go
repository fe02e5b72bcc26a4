package providertest

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/jpeg"
	"strings"
	"testing"

	"remora/test/kit/needs"
	"remora/test/kit/rig"
)

// Corners are red, green, blue and white.
var Corners = []color.NRGBA{{255, 0, 0, 255}, {0, 255, 0, 255}, {0, 0, 255, 255}, {255, 255, 255, 255}}

// Quadrants is a 64x32 JPEG stored as red, green over blue, white, with an EXIF orientation.
func Quadrants(orientation uint16) string {
	picture := image.NewNRGBA(image.Rect(0, 0, 64, 32))
	for y := range 32 {
		for x := range 64 {
			picture.Set(x, y, Corners[y/16*2+x/32])
		}
	}
	var plain bytes.Buffer
	_ = jpeg.Encode(&plain, picture, &jpeg.Options{Quality: 95})
	exif := []byte("\xff\xd8\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01")
	exif = append(binary.BigEndian.AppendUint16(exif, orientation), 0, 0, 0, 0, 0, 0)
	return string(exif) + plain.String()[2:]
}

// Made runs a tool that must succeed, and returns where its file is.
func Made(t *testing.T, r *rig.Rig, tool, args string) string {
	t.Helper()
	needs.Programs(t, "ffmpeg")
	out := r.Tool(tool, args)
	if out.Failed || len(out.Files) == 0 {
		t.Fatalf("%s %s: %s", tool, args, out.Text)
	}
	return r.Path(out.Files[0].Path)
}

// WantText checks that got holds each of wanted.
func WantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
