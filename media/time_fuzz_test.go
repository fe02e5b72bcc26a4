package media

import (
	"math"
	"strconv"
	"testing"
)

func FuzzSpans(f *testing.F) {
	for _, span := range [][2]string{{"0:02", "0:05"}, {"1,5", ""}, {"۲", "۱:۰۰"}, {"", "1:02:03.5"}, {"90s", "1m30s"}} {
		f.Add(span[0], span[1])
	}
	f.Fuzz(func(t *testing.T, start, end string) {
		if seconds, err := Time(start).Seconds(0); err == nil {
			again, err := Time(strconv.FormatFloat(seconds, 'f', -1, 64)).Seconds(0)
			// Plain seconds have a bounded number of digits, so only times within a day must come back.
			if !(seconds >= 0) || math.IsInf(seconds, 0) || seconds < 24*60*60 && (err != nil || math.Abs(again-seconds) > 1e-6) {
				t.Errorf("%q is %v, and then %v, %v", start, seconds, again, err)
			}
		}
		const length = 100
		if from, to, err := (Step{Start: Time(start), End: Time(end)}).Span(length); err == nil && !(0 <= from && from < to && to <= length) {
			t.Errorf("%q to %q is %v to %v of %d seconds", start, end, from, to, length)
		}
	})
}
