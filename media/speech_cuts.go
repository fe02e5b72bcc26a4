package media

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"remora/locales"
)

const (
	// lead and trail are what is left of a pause before and after a voice, in seconds. A soft sound may lie in them unnoticed.
	lead, trail = 0.12, 0.18
	// leastCut is the least that is worth a jump in the picture.
	leastCut = 0.2
)

// frameTime is by how much a cut may be moved later, to fall on a frame.
func (p *plan) frameTime() float64 {
	if !p.in.moving() {
		return 0
	}
	return 1 / max(1, p.steadyRate())
}

// cutSilences makes the step's own cut, and then takes out the pauses and filler words of what is left.
func cutSilences(p *plan, s *Step) error {
	if err := cmp.Or(p.followsWords(), p.trim(*s)); err != nil {
		return err
	}
	s.Start, s.End, s.Duration, s.Keep, s.Remove = "", "", "", nil, nil
	if s.speech == nil {
		return nil
	}
	if p.place(s.speech.Words) == nil {
		return locales.New("generation.no_speech").File("Name", p.in.Name)
	}
	var sounding, gone []span
	for _, part := range s.speech.Sounding {
		from, _ := p.when(part[0])
		if to, _ := p.when(part[1]); to > from {
			sounding = append(sounding, span{max(0, from-lead*cmp.Or(s.Amount, 1)-p.frameTime()), min(p.duration, to+trail*cmp.Or(s.Amount, 1))})
		}
	}
	pauses := slices.DeleteFunc(merged(sounding).outside(p.duration), func(pause span) bool { return pause.to-pause.from < leastCut })
	hesitations := p.hesitations(*s.speech)
	if gone = merged(slices.Concat(pauses, hesitations)); len(gone) >= mostRanges {
		slices.SortFunc(gone, func(a, b span) int { return cmp.Compare(b.to-b.from, a.to-a.from) })
		gone = gone[:mostRanges-1]
	}
	// A sliver between two cuts is neither's word.
	kept := slices.DeleteFunc(merged(gone).outside(p.duration), func(part span) bool { return part.to-part.from < 2*dip })
	if len(gone) == 0 || len(kept) == 0 {
		if s.alone {
			return locales.New("speech.no_pauses")
		}
		p.notes = append(p.notes, locales.New("speech.no_pauses"))
		return nil
	}
	before := p.duration
	if err := p.keep(kept); err != nil {
		return err
	}
	p.smoothJoins()
	note := locales.New("speech.cut")
	if len(hesitations) > 0 {
		note = locales.New("speech.cut_fillers").With("Fillers", strconv.Itoa(len(hesitations)))
	}
	step := 1.0
	if before-p.duration < 2 {
		step = 0.1 // or the two lengths would not differ by what was cut
	}
	clock := func(seconds float64) string { return Clock(math.Round(seconds/step) * step) }
	p.notes = append(p.notes, note.With("Seconds", decimal(before-p.duration, 1)).With("Before", clock(before)).With("After", clock(p.duration)))
	return nil
}

// hesitations returns where the filler words play, each with as much of the pauses around it as its neighbours can spare.
func (p *plan) hesitations(speech Speech) (found []span) {
	const shortest, longest = 0.1, 1.5 // seconds; any other is likely a wrong time
	words := p.place(speech.Words)
	for i, word := range words {
		if length := word.End - word.Start; speech.Rough || !speech.isFiller(word) || length < shortest || length > longest {
			continue
		}
		cut := span{max(0, word.Start-2*lead), min(p.duration, word.End+2*trail)}
		if i > 0 {
			cut.from = max(cut.from, min(word.Start, words[i-1].End+trail))
		}
		if i+1 < len(words) {
			cut.to = min(cut.to, max(word.End, words[i+1].Start-lead)-p.frameTime())
		}
		found = append(found, cut)
	}
	return found
}

// smoothJoins has the sound encoded, since a copy could not fade at a cut that falls in a voice.
func (p *plan) smoothJoins() { p.addAudio("anull") }

// recall gives the last of the steps the input's words, if it names ranges and they have been heard before.
func (j *Job) recall(ctx context.Context, in File, s *Step) bool {
	if j.Ear == nil || len(s.Keep)+len(s.Remove) == 0 {
		return false
	}
	speech, found := j.Ear.Heard(ctx, in)
	if found {
		s.speech = &speech
	}
	return found
}

// snap moves the ends of a step's ranges out of words, to the nearest gap between two.
func (p *plan) snap(chosen spans, s Step) spans {
	if s.speech == nil || s.speech.Rough || p.reversed || !p.sound || len(s.Keep)+len(s.Remove) == 0 {
		return chosen
	}
	p.smoothJoins()
	words := p.place(s.speech.Words)
	return merged(moved(chosen, func(at float64) float64 {
		if at <= 0 || at >= p.duration {
			return at
		}
		next, _ := slices.BinarySearchFunc(words, at, func(w Word, at float64) int { return cmp.Compare((w.Start+w.End)/2, at) })
		earliest, latest := 0.0, p.duration
		if next > 0 {
			earliest = words[next-1].End + trail
		}
		if next < len(words) {
			latest = words[next].Start - lead - p.frameTime()
		}
		if earliest > latest && next > 0 && next < len(words) {
			return max(0, (words[next-1].End+words[next].Start-p.frameTime())/2)
		}
		return max(0, min(max(at, earliest), latest))
	}))
}
