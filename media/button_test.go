package media

import (
	"fmt"
	"testing"
)

func TestTypedValues(t *testing.T) {
	for _, c := range []struct {
		asked Question
		typed []string
		want  Preset
	}{
		{askRange, []string{"0:05-0:12", "5 to 12", "۰:۰۵ – ۰:۱۲", "From 5s to 12s.", "5 12", "5, 12", "٥-١٢", "0：05到0：12", "с 5 до 12"}, Preset{Start: 5, End: 12}},
		{askRange, []string{"1:01.5-", "61,5 to end", "61.5-9:00"}, Preset{Start: 61.5, End: 90}},
		{askSpeed, []string{"1.5", "1,5x", "×۱٫۵"}, Preset{Speed: 1.5}},
		{askSize, []string{"800x600", "800 × 600 px"}, Preset{Geometry: Geometry{Width: 800, Height: 600}}},
		{askSize, []string{"50%", "۵۰٪"}, Preset{Geometry: Geometry{Scale: 0.5}}},
		{askFormat("JPG", "PNG", "WebP"), []string{"JPEG", ".jpg"}, Preset{Format: "jpg"}},
	} {
		for _, typed := range c.typed {
			if got, err := (Button{Question: c.asked}).Fill(typed, 90); err != nil || fmt.Sprint(got) != fmt.Sprint(c.want) {
				t.Errorf("%q: %+v, %v", typed, got, err)
			}
		}
	}
	for _, typed := range []string{"5", "5,12", "12-5", "soon"} {
		if readRange(typed, 90, &Preset{}) == nil {
			t.Errorf("%q was taken as a range", typed)
		}
	}
}
