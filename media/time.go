package media

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"remora/internal/digits"
	"remora/locales"
)

// Time is a moment or a length as someone wrote it: 65, "65.5s" or "1:05". Empty means not given.
type Time string

// UnmarshalJSON takes a number or a string.
func (t *Time) UnmarshalJSON(data []byte) error {
	var seconds float64
	if json.Unmarshal(data, &seconds) == nil {
		*t = Time(number(seconds))
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

var clockPattern = regexp.MustCompile(`^(?:(?:(\d{1,4}):)?(\d{1,5}):)?(\d{1,7}(?:[.,]\d+)?|\.\d+) ?s?$`)

// Seconds returns the time, or unset if none was given.
func (t Time) Seconds(unset float64) (float64, error) {
	text := strings.TrimSpace(Digits(string(t)))
	if text == "" {
		return unset, nil
	}
	m := clockPattern.FindStringSubmatch(text)
	if m == nil {
		return 0, locales.New("media.bad_time").Code("Text", string(t))
	}
	var total float64
	for _, field := range m[1:] {
		total = total*60 + parseNumber(field)
	}
	return total, nil
}

// Digits rewrites the numbers that Persian, Arabic and Chinese keyboards type as ASCII.
func Digits(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '\u00a0':
			return ' '
		case '\u200e', '\u200f':
			return -1
		}
		return digits.ASCII(r)
	}, text)
}

// Clock writes seconds as a player shows them, with a fraction only where there is one.
func Clock(seconds float64) string {
	hundredths := int(seconds*100 + 0.5)
	whole := hundredths / 100
	fraction := strings.TrimRight(fmt.Sprintf(".%02d", hundredths%100), "0.")
	if whole >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d%s", whole/3600, whole/60%60, whole%60, fraction)
	}
	return fmt.Sprintf("%d:%02d%s", whole/60, whole%60, fraction)
}
