package media

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"remora/locales"
)

// progressBar shows a fraction done, with the seconds left.
func progressBar(done, left float64) locales.Text {
	const cells = 10
	full := int(done * cells)
	return locales.New("media.progress").With("Bar", strings.Repeat("▰", full)+strings.Repeat("▱", cells-full)).
		With("Percent", strconv.Itoa(int(done*100))).With("Left", Clock(math.Ceil(left)))
}

// progressMeter reads ffmpeg's progress lines.
type progressMeter struct {
	total  float64
	report func(locales.Text)
	began  time.Time
	line   []byte
	// seconds and frames are what has been written so far.
	seconds float64
	frames  int
	// countsFrames is false where ffmpeg does not, as newer ones when they only copy.
	countsFrames bool
}

func (m *progressMeter) Write(p []byte) (int, error) {
	m.line = append(m.line, p...)
	for {
		line, rest, whole := bytes.Cut(m.line, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		m.line = rest
		switch key, value, _ := strings.Cut(string(line), "="); key {
		case "frame":
			m.frames, _ = strconv.Atoi(value)
			m.countsFrames = true
		case "out_time_us":
			m.seconds = max(m.seconds, ratio(value)/1e6)
		case "progress":
			if value == "continue" && m.total > 0 && m.seconds > m.total/200 {
				done := min(m.seconds/m.total, 0.99)
				m.report(progressBar(done, time.Since(m.began).Seconds()*(1-done)/done))
			}
		}
	}
}
