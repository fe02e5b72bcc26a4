package studio

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"os"
	"testing"

	"remora/runtime/engine"
	"remora/test/kit/clips"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
	"remora/test/kit/samples"
)

var (
	red   = color.NRGBA{255, 0, 0, 255}
	green = color.NRGBA{0, 255, 0, 255}
	blue  = color.NRGBA{0, 0, 255, 255}
	black = color.NRGBA{0, 0, 0, 255}
	white = color.NRGBA{255, 255, 255, 255}
)

// counter is 6 s at 10 fps with a tone and a keyframe each second. Frame n has the brightness 16+3n.
const counter = "-f lavfi -i color=s=96x64:r=10:d=6,geq=16+3*N:128:128 -f lavfi -i sine=d=6 -pix_fmt yuv420p -g 10 -sc_threshold 0 -metadata location=+48.85+002.35/"

// frameNumbers reads back which frames of counter a file holds.
func frameNumbers(t *testing.T, path string) (numbers []int) {
	for _, frame := range clips.Frames(t, path, 1000) {
		numbers = append(numbers, frameNumber(frame))
	}
	return numbers
}

func frameNumber(frame image.Image) int {
	return int(math.Round(float64(clips.At(frame, 0.5, 0.5).G) * 219 / 255 / 3))
}

func count(from, to int) (numbers []int) {
	for n := from; n < to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

// quadrants is a 64x32 JPEG stored as red, green over blue, white, with an EXIF orientation.
func quadrants(orientation uint16) string {
	picture := image.NewNRGBA(image.Rect(0, 0, 64, 32))
	for y := range 32 {
		for x := range 64 {
			picture.Set(x, y, []color.NRGBA{red, green, blue, white}[y/16*2+x/32])
		}
	}
	var plain bytes.Buffer
	_ = jpeg.Encode(&plain, picture, &jpeg.Options{Quality: 95})
	exif := []byte("\xff\xd8\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01")
	exif = append(binary.BigEndian.AppendUint16(exif, orientation), 0, 0, 0, 0, 0, 0)
	return string(exif) + plain.String()[2:]
}

func decode(t *testing.T, path string) image.Image {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, _, err := image.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func wantCorners(t *testing.T, picture image.Image, size image.Point, want ...color.NRGBA) {
	t.Helper()
	if got := picture.Bounds().Size(); got != size {
		t.Errorf("size %v, want %v", got, size)
	}
	for i, colour := range want {
		if got := clips.At(picture, 0.2+0.6*float64(i%2), 0.2+0.6*float64(i/2)); !clips.Near(got, colour) {
			t.Errorf("corner %d is %v, want %v", i, got, colour)
		}
	}
}

func start(t *testing.T) *rig.Rig {
	return rig.New(t, func(e *engine.Engine) { e.Add(New(e.Sandbox)) })
}

// made runs a tool that must succeed, and returns where its file is.
func made(t *testing.T, r *rig.Rig, tool, args string) string {
	t.Helper()
	needs.Programs(t, "ffmpeg")
	out := r.Tool(tool, args)
	if out.Failed || len(out.Files) == 0 {
		t.Fatalf("%s %s: %s", tool, args, out.Text)
	}
	return r.Path(out.Files[0].Path)
}

func sample(t *testing.T, r *rig.Rig, name, as string) {
	r.Write(as, string(samples.Read(t, "files/"+name)))
}
