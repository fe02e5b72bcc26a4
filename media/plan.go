package media

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"remora/locales"
)

// Step is one change to a video or a sound. Every field that is set applies,
// whichever the Operation; that names the main change and supplies its defaults.
type Step struct {
	Operation string `json:"operation,omitempty" enum:"trim,resize,compress"`
	Start     Time   `json:"start,omitempty" types:"number,string" jsonschema:"seconds, or 1:05"`
	End       Time   `json:"end,omitempty" types:"number,string"`
	Duration  Time   `json:"duration,omitempty" types:"number,string"`
	Geometry
	Format  string  `json:"format,omitempty"`
	Quality int     `json:"quality,omitempty" jsonschema:"18 (best) to 35 (smallest)"`
	MaxMB   float64 `json:"max_mb,omitempty"`
}

// plan is a whole edit of a video or a sound, done by one run of ffmpeg.
type plan struct {
	canvas
	in     File
	format string
	// start and length are the part of the input that is read, in seconds.
	start, length float64
	// duration is the result's.
	duration, fps  float64
	audio          []string
	picture, sound bool
	// quality is x264's CRF; zero lets the picture be copied.
	quality int
	// limit is the size that the result may not pass, in bytes.
	limit int64
	// videoRate is a ceiling and audioRate a target, in bits a second; zero means none.
	videoRate, audioRate int64
}

// planEdit works out an edit from a probe and a request. It touches nothing.
// An empty format leaves the choice to the steps and the input.
func planEdit(in File, steps []Step, format string) (*plan, error) {
	if err := in.Check(); err != nil {
		return nil, err
	}
	if in.Kind == Image {
		return nil, locales.New("media.is_picture").Code("Name", in.Name)
	}
	p := &plan{
		canvas: newCanvas(in.Info), in: in, length: in.Duration, duration: in.Duration, fps: in.FPS,
		picture: in.moving(), sound: in.AudioCodec != "",
	}
	p.even = in.Kind == Video
	for _, step := range steps {
		if err := p.apply(step); err != nil {
			return nil, err
		}
	}
	if err := p.choose(cmp.Or(format, p.format)); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *plan) apply(s Step) error {
	if err := s.check(); err != nil {
		return err
	}
	if s.Geometry != (Geometry{}) && !p.picture {
		return p.noPicture()
	}
	if err := p.trim(s); err != nil {
		return err
	}
	if err := p.shape(s.Geometry); err != nil {
		return err
	}
	p.format, p.quality = cmp.Or(formatNamed(s.Format), p.format), cmp.Or(s.Quality, p.quality)
	if s.MaxMB > 0 {
		p.limit = int64(s.MaxMB * 1e6)
	}
	if s.Operation == "compress" {
		p.compress(s)
	}
	return nil
}

func (s Step) timed() bool { return s.Start != "" || s.End != "" || s.Duration != "" }

func (s Step) check() error {
	switch {
	case s.Operation == "trim" && !s.timed():
		return needs(s.Operation, "start, end, duration")
	case s.Operation == "resize" && !s.sized():
		return needs(s.Operation, "width, height, scale")
	}
	return cmp.Or(between("quality", float64(s.Quality), 18, 35), between("max_mb", s.MaxMB, 0.01, 1e6))
}

func needs(operation, parameters string) error {
	return locales.New("media.needs").Code("Operation", operation).Code("Parameters", parameters)
}

// between checks a parameter for which zero means not given.
func between(name string, value, low, high float64) error {
	if value == 0 || value >= low && value <= high {
		return nil
	}
	return locales.New("media.out_of_range").Code("Parameter", name).With("Low", number(low)).With("High", number(high))
}

func (p *plan) noPicture() error { return locales.New("media.no_picture").Code("Name", p.in.Name) }
func (p *plan) noSound() error   { return locales.New("media.no_sound").Code("Name", p.in.Name) }

// span returns the part of the clip, as it is by now, that a step names. An end past the clip's is the clip's.
func (p *plan) span(s Step) (from, to float64, err error) {
	from, errStart := s.Start.Seconds(0)
	length, errLength := s.Duration.Seconds(0)
	to, errEnd := s.End.Seconds(from + cmp.Or(length, math.Inf(1)))
	if err := cmp.Or(errStart, errLength, errEnd); err != nil {
		return 0, 0, err
	}
	if s.Start == "" && s.End != "" && length > 0 {
		from = max(0, to-length)
	}
	switch {
	case from >= p.duration:
		return 0, 0, locales.New("media.past_end").With("Start", Clock(from)).With("Length", Clock(p.duration))
	case to <= from:
		return 0, 0, errEmptyRange
	}
	return from, min(to, p.duration), nil
}

var errEmptyRange = locales.New("media.empty_range")

// trim narrows what is read of the input, so that the rest is not even decoded.
func (p *plan) trim(s Step) error {
	if !s.timed() {
		return nil
	}
	from, to, err := p.span(s)
	if err != nil {
		return err
	}
	from, to = p.onFrame(p.start+from), p.onFrame(p.start+to)
	if to <= from {
		return errEmptyRange
	}
	p.start, p.length, p.duration = from, to-from, to-from
	return nil
}

// onFrame returns the time of the first frame not before a moment. A cut between
// two frames would have ffmpeg repeat one to fill the gap.
func (p *plan) onFrame(moment float64) float64 {
	in := p.in
	if moment <= 0 || !in.moving() || in.variable || in.FPS == 0 {
		return moment
	}
	return min(in.Duration, in.firstFrame+math.Ceil((moment-in.firstFrame)*in.FPS-0.01)/in.FPS)
}

func (p *plan) trimmed() bool { return p.start > 0 || p.length < p.in.Duration }

func (p *plan) compress(s Step) {
	if s.MaxMB > 0 {
		return
	}
	p.quality, p.audioRate = cmp.Or(s.Quality, 28), 96_000
	if !p.picture {
		p.audioRate = 64_000
	}
	// Whatever the input was like, the result should be smaller.
	p.audioRate = max(leastAudioRate, min(p.audioRate, cmp.Or(p.in.audioBitrate, p.in.bitrate())*3/4))
	if p.picture && s.Quality == 0 {
		p.videoRate = max(leastVideoRate, (p.in.bitrate()-p.in.audioBitrate)*2/3)
		if !s.sized() {
			p.shrink(1080 / float64(min(p.width, p.height)))
		}
	}
}

// choose settles the result's format, and drops what that cannot hold.
func (p *plan) choose(format string) error {
	_, writable := outputs[p.in.Format]
	switch {
	case format != "":
	case p.in.Kind == Animation:
		format = "gif"
	case p.picture:
		format = "mp4"
	case p.in.Kind == Audio && writable && (p.audioRate == 0 && p.limit == 0 || !outputs[p.in.Format].lossless) && outputs[p.in.Format].video == "":
		format = p.in.Format
	default:
		format = "mp3"
	}
	out, ok := outputs[format]
	if !ok {
		return badFormat(format, outputs)
	}
	if out.video != "" && !p.picture {
		return p.noPicture()
	}
	p.format, p.picture, p.sound = format, out.video != "", p.sound && out.audio != ""
	if !p.picture && !p.sound {
		return p.noSound()
	}
	return nil
}

func badFormat[T any](format string, known map[string]T) error {
	var names []string
	for name := range known {
		names = append(names, name)
	}
	slices.Sort(names)
	return locales.New("media.bad_format").Code("Format", format).With("Formats", strings.Join(names, ", "))
}
