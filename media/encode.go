package media

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"remora/locales"
)

const (
	leastVideoRate = 24_000
	leastAudioRate = 16_000
	// An attempt to meet a size limit is followed by at most this many tighter ones.
	mostRetries = 3
	// aimBelow is the part of a size limit that the first attempt aims at.
	aimBelow = 0.95
)

// Edit applies steps to a video or a sound in one encode. It returns one file, or
// several for the operation "frames". An empty format leaves the choice to the steps.
func (j *Job) Edit(ctx context.Context, in File, steps []Step, format string) ([]File, error) {
	in, err := j.chooseSound(ctx, in)
	if err != nil {
		return nil, err
	}
	p, err := j.plan(ctx, in, steps, format)
	if err != nil {
		return nil, err
	}
	if p.stills > 0 {
		return j.saveStills(ctx, p)
	}
	out, err := j.produce(ctx, p, in)
	if err != nil {
		return nil, err
	}
	return []File{out}, nil
}

// produce makes a plan's result as the chat can take it, with notes on what it lost of the file that was given.
func (j *Job) produce(ctx context.Context, p *plan, in File) (File, error) {
	p.playsHEVC = j.PlaysHEVC
	if _, spliced := p.splices(); !spliced && !p.copiesPicture() {
		p.fitUpload(j.Upload)
	}
	out, err := j.encodeWithin(ctx, p)
	if err != nil {
		return File{}, err
	}
	out.notes = slices.Concat(p.notes, out.notes, p.fitNote(out), in.droppedTracks(out.Info))
	return out, nil
}

// fitNote says that a result was held to the upload limit, if that cost it anything.
func (p *plan) fitNote(out File) []locales.Text {
	if !p.onlyCeiling || out.Size <= p.limit*2/3 && out.Width >= p.width {
		return nil
	}
	return []locales.Text{locales.New("cut.fitted").Size("Limit", uint64(p.limit))}
}

// fitUpload holds an encode to what can be sent, if it might come out larger, so that it need not be encoded again for sending.
// It leaves alone a quality or a size that the request chose.
func (p *plan) fitUpload(limit int64) bool {
	const mostBitsAPixel = 0.3
	if limit == 0 || p.limit > 0 || !p.picture || outputs[p.format].audio == "" || p.custom || p.quality > 0 && p.audioRate == 0 {
		return false
	}
	rate := mostBitsAPixel * float64(p.width*p.height) * p.steadyRate()
	if p.videoRate > 0 {
		rate = min(rate, float64(p.videoRate))
	}
	trial := p.clone()
	if trial.limit = limit; (rate+128_000)*p.duration/8 < float64(limit) || !trial.aimAtSize(aimBelow*float64(limit), false) {
		return false
	}
	// A picture is made smaller only if the input shows that the result would be too large.
	if shrunk := trial.width < p.width; shrunk && (p.sizeChosen || float64(p.in.bitrate())*p.duration/8 < float64(limit)) {
		return false
	}
	p.limit, p.onlyCeiling = limit, true
	return true
}

// encodeWithin encodes until the result is within the plan's limit.
func (j *Job) encodeWithin(ctx context.Context, p *plan) (File, error) {
	aim := float64(p.limit) * aimBelow
	for retries := range mostRetries + 1 {
		attempt := p.clone()
		if p.limit > 0 && !attempt.aimAtSize(aim, retries > 0) {
			break
		}
		out, err := j.encode(ctx, attempt)
		if err != nil || p.limit == 0 {
			return out, err
		} else if out.Size <= p.limit {
			return j.useRoom(ctx, p, attempt, out)
		}
		aim *= 0.92 * float64(p.limit) / float64(out.Size)
	}
	return File{}, cannotFit(p.in, p.limit)
}

// useRoom encodes once more if an attempt made the picture smaller and then left most of its bits unused, as slides and screens do.
func (j *Job) useRoom(ctx context.Context, p, attempt *plan, out File) (File, error) {
	used := float64(out.Size*8)/p.duration - float64(cmp.Or(out.audioBitrate, attempt.audioRate))
	if p.bitsAPixel > 0 || attempt.width >= p.width || used <= 0 || used > float64(attempt.videoRate)/2 {
		return out, nil
	}
	larger := p.clone()
	larger.bitsAPixel = used / attempt.pixelRate()
	if better, err := j.encodeWithin(ctx, larger); err == nil || ctx.Err() != nil {
		return better, err
	}
	return out, nil
}

// pixelRate counts no more than 30 frames a second, since further ones cost little.
func (p *plan) pixelRate() float64 { return float64(p.width*p.height) * min(cmp.Or(p.fps, 30), 30) }

func cannotFit(in File, limit int64) error {
	return locales.New("media.cannot_fit").File("Name", in.Name).Size("Limit", uint64(limit))
}

func (p *plan) clone() *plan {
	c := *p
	c.filters, c.audio = slices.Clone(p.filters), slices.Clone(p.audio)
	return &c
}

// aimAtSize sets the bitrates and the picture's size for a file of so many bytes, after an attempt that missed or none.
// It reports false if the result would be too poor to use.
func (p *plan) aimAtSize(size float64, missed bool) bool {
	out, rate := outputs[p.format], int64(size*8/p.duration)
	switch {
	case out.lossless:
		return !missed
	case out.video == "gif":
		p.shrink(math.Sqrt(size / (aimBelow * float64(p.limit))))
		return true
	case !p.picture:
		p.audioRate = min(rate, 128_000, max(leastAudioRate, cmp.Or(p.in.audioBitrate, p.in.bitrate())))
		return rate >= leastAudioRate/2
	}
	if p.sound {
		p.audioRate = max(leastAudioRate, min(rate/8, 128_000, cmp.Or(p.audioRate, math.MaxInt64)))
		rate -= p.audioRate
	}
	asked := cmp.Or(p.videoRate, math.MaxInt64)
	// The encoder may overshoot by the buffer that it starts with.
	p.videoRate = int64(float64(rate) * p.duration / (p.duration + p.buffer()))
	// Below some bits a pixel, a smaller picture looks better than a blocky one.
	const leastBitsAPixel = 0.03
	p.shrink(math.Sqrt(float64(max(p.videoRate, 1)) / (cmp.Or(p.bitsAPixel, leastBitsAPixel) * p.pixelRate())))
	enough := p.videoRate >= leastVideoRate
	p.videoRate = min(p.videoRate, asked)
	if p.in.Kind == Video && !p.onlyCeiling {
		// A generous limit is no reason to grow.
		p.videoRate = min(p.videoRate, max(leastVideoRate, p.in.bitrate()))
	}
	return enough
}

// buffer is how long the bitrate may stay above its ceiling, in seconds.
func (p *plan) buffer() float64 { return max(0.1, min(2, p.duration/8)) }

// encode makes the plan's result in the cheapest way that is exact.
func (j *Job) encode(ctx context.Context, p *plan) (File, error) {
	if turn, ok := p.splices(); ok {
		if out, err := j.cut(ctx, p.clone(), turn); !worthEncoding(ctx, err) {
			return out, err
		}
	}
	return j.runPlan(ctx, p, p.command())
}

// command completes the plan, and returns its run of ffmpeg with what that costs.
func (p *plan) command() command {
	const longSound = 600 // seconds
	c := command{heavy: p.sound && !p.copiesSound() && p.duration > longSound}
	if p.picture && !p.copiesPicture() {
		c = command{heavy: true, memory: encodeMemory(p.peak)}
	}
	if p.format == "gif" {
		c.memory += p.gifBytes()
	}
	c.memory, c.heavy = c.memory+p.held, c.heavy || p.held > 0
	c.args = p.args()
	return c
}

func (j *Job) runPlan(ctx context.Context, p *plan, c command) (File, error) {
	name := j.scratch().newName(p.format)
	if c.heavy {
		c.estimate = cmp.Or(c.estimate, p.encodeTime())
		c.saveMemory(p, j.Sandbox.Budget)
	}
	c.args = append(c.args, name)
	c.about, c.files, c.custom = p.in, p.scripts, p.custom
	reached, err := j.ffmpeg(ctx, c, p.duration)
	switch {
	case err != nil:
		return File{}, err
	case p.picture && !p.custom && reached.frames == 0 && reached.countsFrames:
		return File{}, errEmptyRange
	case p.picture || p.custom:
		return j.check(ctx, p, name)
	}
	// The encoder has said how much sound it wrote, which saves probing it.
	out, err := j.made(name, p.in.Name, Info{Kind: Audio, Format: p.format, Duration: reached.seconds, AudioCodec: outputs[p.format].audio})
	if err != nil {
		return File{}, err
	}
	if math.Abs(out.Duration-p.duration) < noticeable {
		out.Duration = p.duration
	}
	latest.keep(out, File{})
	return p.checkLength(out)
}

func (j *Job) saveStills(ctx context.Context, p *plan) ([]File, error) {
	pattern := "still%d-" + j.scratch().newName(p.format)
	c := command{args: append(p.args(), pattern), about: p.in, files: p.scripts, custom: p.custom, heavy: p.stills > 1 || p.usesTime, memory: pictureMemory(p.peak)}
	// Frames are read but not encoded.
	c.estimate = workTime(p.duration*p.in.FPS/4, p.peak)
	reached, err := j.ffmpeg(ctx, c, p.duration)
	if err != nil {
		return nil, err
	}
	if reached.frames == 0 {
		return nil, errEmptyRange
	}
	stills := make([]File, min(reached.frames, p.stills))
	for i := range stills {
		if stills[i], err = j.reopen(ctx, fmt.Sprintf(pattern, i+1), p.in.Name); err != nil {
			return nil, err
		}
	}
	return stills, nil
}
