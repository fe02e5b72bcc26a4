package media

import (
	"cmp"
	"context"
	"math"
	"slices"
)

const (
	// speakerEvery is the seconds between looks for a speaker.
	speakerEvery = 0.25
	// longestSkip is the most seconds between two keyframes for which they can stand. Phones record one a second.
	longestSkip = 1.1
)

var watchingSpeaker = watching{every: speakerEvery, side: 384, rough: true}

// watchSpeaker finds the faces that a frame is to follow, or captions to keep off. Decoding is most of the
// work, so it looks at the keyframes first, and at the frames between two only if they leave a doubt.
func watchSpeaker(ctx context.Context, j *Job, p *plan, s *Step) error {
	if !j.needsSpeaker(p, *s) {
		return nil
	}
	if s.keyframes == nil {
		s.keyframes = func() ([]look, error) { return j.watchKeyframes(ctx, p) }
	}
	keys, err := s.keyframes()
	if err != nil {
		return err
	}
	looks, doubted := p.fillIn(keys, steady(keys, p.frameSide))
	switch {
	case looks == nil:
		s.looks, err = j.watch(ctx, p, watchingSpeaker)
	case doubted != nil:
		s.looks, err = j.watch(ctx, p, watchingSpeaker, doubted...)
	}
	if s.looks = append(s.looks, looks...); err == nil && s.looks == nil {
		return errEmptyRange
	}
	slices.SortStableFunc(s.looks, func(a, b look) int { return cmp.Compare(a.at, b.at) })
	return err
}

func (j *Job) needsSpeaker(p *plan, s Step) bool { return p.framed || s.captioned && j.canSee() == nil }

// watchWhileListening has the keyframes looked at while the pauses are found, since the frame needs no others once those are cut.
func (j *Job) watchWhileListening(ctx context.Context, in File, steps []Step) {
	if len(steps) < 2 || steps[0].Operation != "cut_silences" || steps[1].Operation != "reframe" {
		return
	}
	if p, err := planUpTo(in, steps[:2]); err == nil && j.needsSpeaker(p, steps[1]) {
		steps[1].keyframes = beside(ctx, j, func(ctx context.Context, j *Job) ([]look, error) { return j.watchKeyframes(ctx, p) })
	}
}

// watchKeyframes returns the subjects of the keyframes in and around what a plan keeps, at the input's
// times. It returns none if they are too far apart to be of use, or are not what the plan shows.
func (j *Job) watchKeyframes(ctx context.Context, p *plan) ([]look, error) {
	if p.in.movie == nil || len(p.filters) > 0 || p.usesTime {
		return nil, nil
	}
	var wanted []span
	for _, s := range p.kept {
		wanted = append(wanted, span{max(0, s.from-longestSkip), s.to + longestSkip})
	}
	near, video, count := merged(wanted), p.in.movie.Video, 0
	for _, sample := range video.Samples {
		if sample.Key && near.hold(video.Seconds(sample.At)) {
			count++
		}
	}
	if float64(count)*longestSkip < p.duration {
		return nil, nil
	}
	how := watchingSpeaker
	how.keyframes = near
	keys, err := j.watch(ctx, p, how)
	// In open groups, a decoder that gets only keyframes may give them out of order.
	keys = slices.SortedFunc(slices.Values(onlySubjects(keys)), func(a, b look) int { return cmp.Compare(a.at, b.at) })
	for i := range keys {
		slices.SortFunc(keys[i].faces, func(a, b Face) int { return cmp.Compare(a.X, b.X) })
	}
	return keys, err
}

// onlySubjects returns a copy of some looks, each with only its subjects.
func onlySubjects(looks []look) []look {
	looks = slices.Clone(looks)
	for i := range looks {
		looks[i].faces = subjects(looks[i].faces)
	}
	return looks
}

// steady returns the stretches between keyframes in which each face stays about where it was, or goes on at
// the pace that it has just before or after. Anything else may be a cut, which has to be found to the frame.
func steady(keys []look, frameWidth float64) spans {
	alike := func(i int) bool {
		return i >= 0 && i+1 < len(keys) && keys[i+1].at-keys[i].at <= longestSkip && len(keys[i].faces) == len(keys[i+1].faces)
	}
	var found []span
	for i := range keys {
		calm := alike(i)
		for n := 0; calm && n < len(keys[i].faces); n++ {
			from, to := keys[i].faces[n], keys[i+1].faces[n]
			surprise := from.distance(to)
			for _, other := range []int{i - 1, i + 1} {
				if alike(other) {
					a, b, share := keys[other].faces[n], keys[other+1].faces[n], (keys[i+1].at-keys[i].at)/(keys[other+1].at-keys[other].at)
					surprise = min(surprise, to.distance(Face{X: from.X + (b.X-a.X)*share, Y: from.Y + (b.Y-a.Y)*share}))
				}
			}
			calm = surprise <= leeway*frameWidth && from.distance(to) <= frameWidth/2 || from.distance(to) <= leastJump*frameWidth
		}
		if calm {
			found = append(found, span{keys[i].at, keys[i+1].at})
		}
	}
	return merged(found)
}

// fillIn returns looks for what the plan shows of the calm stretches, worked out
// from the keyframes on either side, and the parts that remain. Both are in the result's time.
func (p *plan) fillIn(keys []look, calm spans) (looks []look, doubted spans) {
	// Starting the decoder again costs about as much as this many seconds of frames.
	const leastSkip = 0.9
	var known []span
	for _, s := range calm {
		from, _ := p.when(s.from)
		if to, _ := p.when(s.to); to-from >= leastSkip {
			// The keyframe after a doubtful part is watched with it, since the cut may be there.
			if from > 0 {
				from += 2 * p.frameTime()
			}
			known = append(known, span{from, to})
		}
	}
	for _, s := range p.kept.pick(known) {
		count := math.Ceil((s.to - s.from) / speakerEvery)
		for n := range int(count) {
			moment := s.from + (s.to-s.from)*float64(n)/count
			next, _ := slices.BinarySearchFunc(keys[1:len(keys)-1], moment+slack, func(l look, at float64) int { return cmp.Compare(l.at, at) })
			l := keys[next].toward(keys[next+1], moment)
			if l.at, _ = p.when(moment); n == 0 {
				l.change = jolt
			}
			looks = append(looks, l)
		}
	}
	return looks, spans(known).outside(p.duration)
}

// toward returns the faces at a moment on their way to another look's.
func (l look) toward(to look, moment float64) (between look) {
	for n := range min(len(l.faces), len(to.faces)) {
		between.faces = append(between.faces, l.faces[n].toward(to.faces[n], (moment-l.at)/(to.at-l.at)))
	}
	return between
}

func (list spans) hold(moment float64) bool {
	return slices.ContainsFunc(list, func(s span) bool { return s.from <= moment && moment <= s.to })
}
