package clips

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/jpeg"
	"os"
	"testing"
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

// Decode reads a picture.
func Decode(t *testing.T, path string) image.Image {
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

// WantCorners checks a picture's size, and the colours of its corners row by row.
func WantCorners(t *testing.T, picture image.Image, size image.Point, want ...color.NRGBA) {
	t.Helper()
	if got := picture.Bounds().Size(); got != size {
		t.Errorf("size %v, want %v", got, size)
	}
	for i, colour := range want {
		if got := At(picture, 0.2+0.6*float64(i%2), 0.2+0.6*float64(i/2)); !Near(got, colour) {
			t.Errorf("corner %d is %v, want %v", i, got, colour)
		}
	}
}
