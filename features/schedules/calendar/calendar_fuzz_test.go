package calendar

import (
	"fmt"
	"testing"
	"time"

	"remora/locales"
)

// These zones skip and repeat an hour, half an hour and midnight.
var awkwardZones = []string{"UTC", "Europe/Berlin", "Asia/Tehran", "Australia/Lord_Howe", "America/Santiago"}

func somewhere(zone uint8, minutes uint32) (time.Time, *time.Location) {
	const fourYears = 4 * 365 * 24 * 60
	return time.Date(2026, 3, 28, 12, 0, 0, 0, time.UTC).Add(time.Duration(minutes%fourYears) * time.Minute), Load(awkwardZones[int(zone)%len(awkwardZones)])
}

func FuzzTimes(f *testing.F) {
	for i, text := range []string{"90s", "1h30m", "2 days, 1.5 hours", "18:00", "6:30 pm", "۲:۳۰", "2027-03-28 02:30", "1406/1/15 8", "2027-03-01T18:00+03:30"} {
		f.Add(text, uint8(i), uint32(0))
	}
	f.Fuzz(func(t *testing.T, text string, where uint8, minutes uint32) {
		if span, err := ParseSpan(text); err == nil {
			again, err := ParseSpan(fmt.Sprintf("%.9fs", span.Seconds()))
			if span <= 0 || span > furthest || err != nil || (again-span).Abs() > time.Microsecond {
				t.Errorf("%q is %v, and then %v, %v", text, span, again, err)
			}
		}
		now, zone := somewhere(where, minutes)
		at, err := ParseMoment(text, now, zone)
		if clock, ok := ParseClock(text); ok && (clock < 0 || clock >= 24*time.Hour || err != nil || at.Sub(now) > 25*time.Hour) {
			t.Errorf("%q is %v of a day, and at %v in %v means %v, %v", text, clock, now, zone, at, err)
		}
		if persian, persianErr := ParseMoment(locales.Digits("fa", text), now, zone); (err == nil) != (persianErr == nil) || err == nil && !persian.Equal(at) {
			t.Errorf("%q is %v, but in Persian digits %v", text, at, persian)
		}
		if err != nil {
			return
		}
		if again, err := ParseMoment(at.Format(time.RFC3339Nano), now, nil); !at.After(now) || at.Sub(now) > furthest || err != nil || !again.Equal(at) {
			t.Errorf("at %v, %q is %v, and then %v, %v", now, text, at, again, err)
		}
	})
}

func FuzzRules(f *testing.F) {
	for i, text := range []string{"0 8 * * weekdays", "30 2 * * *", "*/20 * * * *", "0 0 29 2 *", "5 4 1,15 jan-mar 5-7", "@daily", "@every 90m", "۰ ۸ * * ۷"} {
		f.Add(text, uint8(i), uint32(0))
	}
	f.Fuzz(func(t *testing.T, text string, where uint8, minutes uint32) {
		rule, err := ParseRule(text, "fa")
		if err != nil {
			return
		}
		saved, err := ParseRule(rule.String(), "en")
		if err != nil || Describe("fa", rule.String()).Plain("fa") == "" {
			t.Fatalf("%q is saved as %q: %v", text, rule, err)
		}
		last, zone := somewhere(where, minutes)
		for range 3 {
			next := rule.Next(last, last, zone)
			if next.Sub(last) < time.Minute || !saved.Next(last, last, zone).Equal(next) {
				t.Fatalf("%q in %v: after %v comes %v", text, zone, last, next)
			}
			if asked := rule.Next(last, next.Add(-time.Second), zone); !asked.Equal(next) {
				t.Fatalf("%q in %v: after %v comes %v, but a second before that it is %v", text, zone, last, next, asked)
			}
			last = next
		}
	})
}
