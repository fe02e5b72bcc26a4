package media

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"remora/locales"
)

// mostRanges bounds the parts of one cut.
const mostRanges = 2000

// span is a stretch of time, in seconds.
type span struct{ from, to float64 }

// spans are in order, and apart.
type spans []span

func (list spans) length() (seconds float64) {
	for _, s := range list {
		seconds += s.to - s.from
	}
	return seconds
}

// merged puts any spans in order, joins those that touch, and drops those that are empty.
func merged(list []span) (all spans) {
	for _, s := range slices.SortedFunc(slices.Values(list), func(a, b span) int { return cmp.Compare(a.from, b.from) }) {
		switch last := len(all) - 1; {
		case s.to-s.from < slack:
		case last >= 0 && s.from < all[last].to+slack:
			all[last].to = max(all[last].to, s.to)
		default:
			all = append(all, s)
		}
	}
	return all
}

// outside returns the rest of a clip so many seconds long.
func (list spans) outside(clip float64) spans {
	rest := []span{{0, clip}}
	for _, s := range list {
		rest[len(rest)-1].to = s.from
		rest = append(rest, span{s.to, clip})
	}
	return merged(rest)
}

// pick returns the parts of the list that play at the chosen times when it is played without its gaps.
func (list spans) pick(chosen spans) (picked []span) {
	var played float64
	for _, s := range list {
		for _, c := range chosen {
			if from, to := max(s.from, s.from+c.from-played), min(s.to, s.from+c.to-played); to > from {
				picked = append(picked, span{from, to})
			}
		}
		played += s.to - s.from
	}
	return picked
}

// moved returns the spans with each of their ends changed.
func moved(list []span, move func(float64) float64) (changed []span) {
	for _, s := range list {
		changed = append(changed, span{move(s.from), move(s.to)})
	}
	return changed
}

var spanPattern = regexp.MustCompile(`^(?:start|(.*?))\s*(?:-+>?|[–—−~]|\.\.+|to)\s*(?:end|(.*))$`)

// readSpans reads ranges such as "0:01-0:03" in a clip so many seconds long. A side that is left out is the clip's own.
func readSpans(texts []string, clip float64) (spans, error) {
	if len(texts) > mostRanges {
		return nil, locales.New("cut.too_many_ranges").With("Most", number(mostRanges))
	}
	var list []span
	for _, text := range texts {
		if strings.TrimSpace(text) == "" {
			continue
		}
		m := spanPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(Digits(text))))
		if m == nil || m[1]+m[2] == "" {
			return nil, locales.New("cut.bad_range").Code("Text", text)
		}
		from, to, err := Step{Start: Time(m[1]), End: Time(m[2])}.Span(clip)
		if err != nil {
			return nil, err
		}
		if to-from < slack {
			return nil, errEmptyRange
		}
		list = append(list, span{from, to})
	}
	return merged(list), nil
}

// kept returns what the step keeps of a clip so many seconds long. All its times are that clip's.
func (s Step) kept(clip float64) (spans, error) {
	from, to, err := s.Span(clip)
	keep, errKeep := readSpans(s.Keep, clip)
	gone, errRemove := readSpans(s.Remove, clip)
	if err := cmp.Or(err, errKeep, errRemove); err != nil {
		return nil, err
	}
	if keep != nil {
		gone = append(gone, keep.outside(clip)...)
	}
	kept := merged(append(gone, span{0, from}, span{to, clip})).outside(clip)
	if kept == nil && len(s.Remove) > 0 {
		return nil, locales.New("cut.nothing_left")
	}
	return kept, nil
}

// trim narrows what is read of the input where it can, so that the rest is not even decoded.
func (p *plan) trim(s Step) error {
	if !s.timed() && len(s.Keep)+len(s.Remove) == 0 {
		return nil
	}
	chosen, err := s.kept(p.duration)
	if err != nil {
		return err
	}
	if !inOrder(s.Keep, p.duration) {
		p.notes = append(p.notes, locales.New("cut.own_order"))
	}
	return p.keep(p.snap(chosen, s))
}

// inOrder reports whether each of some ranges, which can be read, begins no earlier than the one before.
func inOrder(texts []string, clip float64) bool {
	var starts []float64
	for _, text := range texts {
		if one, _ := readSpans([]string{text}, clip); one != nil {
			starts = append(starts, one[0].from)
		}
	}
	return slices.IsSorted(starts)
}

// keep leaves the chosen parts of what the plan has made so far.
func (p *plan) keep(chosen spans) error {
	if p.usesTime {
		return p.trimByFilters(chosen)
	}
	atInputSpeed := moved(chosen, func(t float64) float64 { return t * p.speed })
	if p.kept = merged(moved(p.kept.pick(atInputSpeed), p.in.onFrame)); p.kept == nil {
		return errEmptyRange
	}
	p.shown, p.duration = p.kept, p.kept.length()/p.speed
	return nil
}

// trimByFilters cuts what earlier filters have made.
func (p *plan) trimByFilters(chosen spans) error {
	if p.picture {
		if p.uneven {
			p.setRate(p.steadyRate())
		}
		chosen = merged(moved(chosen, func(t float64) float64 { return min(p.duration, nextFrame(t, p.steadyRate())) }))
	}
	if chosen == nil {
		return errEmptyRange
	}
	p.add("%s", chosen.pictureFilter(p.steadyRate()))
	p.addAudio("%s", chosen.soundFilter(p.in.sampleRate, len(p.audio)+1))
	p.shown = merged(p.shown.pick(moved(chosen, func(t float64) float64 { return t * p.speed })))
	p.duration = chosen.length()
	return nil
}

func nextFrame(moment, fps float64) float64 { return math.Ceil(moment*fps-0.02) / fps }

// longestWait is how long a range may wait for its first frame, in seconds, if frames come at uneven times.
// Past that it begins with the frame that was already showing.
const longestWait = 0.05

// onFrame returns the time of the first frame not before a moment. A cut between
// two frames would have ffmpeg repeat one to fill the gap.
func (i Info) onFrame(moment float64) float64 {
	switch {
	case moment <= 0 || moment >= i.Duration-slack || !i.moving() || i.FPS == 0:
		return moment
	case i.movie == nil && i.variable:
		return moment
	case i.movie == nil:
		return min(i.Duration, i.firstFrame+nextFrame(moment-i.firstFrame, i.FPS))
	}
	video, next := i.movie.Video, max(moment, i.pictureEnd)
	if n, _ := slices.BinarySearch(i.times, video.Ticks(moment-slack)); n < len(i.times) {
		next = video.Seconds(i.times[n])
	}
	if i.variable && next-moment > longestWait {
		return moment
	}
	return next
}

func (p *plan) toTheEnd() bool { return p.kept[len(p.kept)-1].to > p.in.Duration-slack }

func (p *plan) trimmed() bool { return len(p.kept) > 1 || p.kept[0].from > 0 || !p.toTheEnd() }
