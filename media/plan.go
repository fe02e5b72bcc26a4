package media

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"remora/locales"
)

const (
	gifSide, gifRate = 480, 12
	// A GIF's frames are all held until its palette is known.
	mostGIFBytes = 400 << 20
	// mostStills bounds the frames that one edit saves as pictures; usualStills is one album.
	mostStills, usualStills = 100, 10
)

// plan is a whole edit of a video or a sound, done by one run of ffmpeg.
type plan struct {
	canvas
	effects
	timeline
	in     File
	format string
	// kept are the parts of the input that are used.
	kept spans
	// duration is the result's.
	duration, speed, fps float64
	audio                []string
	picture, sound       bool
	// uneven means that frames still come at the input's uneven times.
	uneven bool
	// usesTime means that a filter depends on the time, so the input's start is fixed.
	usesTime bool
	// sizeChosen and rateChosen mean that the request chose a size and a frame rate.
	sizeChosen, rateChosen bool
	// stills is how many frames to save as pictures, in place of a clip.
	stills int
	// quality is x264's CRF; zero lets the picture be copied.
	quality int
	// limit is the size that the result may not pass, in bytes.
	limit int64
	// onlyCeiling means that the limit is the chat's, and that nobody asked for a smaller file.
	onlyCeiling bool
	// videoRate is a ceiling and audioRate a target, in bits a second; zero means none.
	videoRate, audioRate int64
	// bitsAPixel is what an attempt has shown the picture to need, if one has.
	bitsAPixel float64
	// codec is the request's choice. With none, HEVC stays only if the chat playsHEVC.
	codec     string
	playsHEVC bool
	fades     fades
	// copied means that the picture was not encoded, or only in parts.
	copied bool
	// overhang is by how much a picture and its sound may differ in length, beyond what the input's do.
	overhang float64
	// track names a side file of subtitles to add.
	track string
	// custom means that the request has its own ffmpeg options; extra are those that are not filters.
	custom bool
	extra  []string
}

func newPlan(in File) (*plan, error) {
	if err := in.Check(); err != nil {
		return nil, err
	}
	if in.Kind == Image {
		return nil, locales.New("media.is_picture").File("Name", in.Name)
	}
	p := &plan{
		canvas: newCanvas(in.Info), in: in, kept: spans{{0, in.Duration}}, duration: in.Duration, speed: 1, fps: in.FPS,
		picture: in.moving(), sound: in.AudioCodec != "", uneven: in.variable || in.unstatedRate,
	}
	p.even, p.shown = in.Kind == Video, p.kept
	return p, nil
}

// planEdit works out an edit from a probe and a request. It touches nothing.
// An empty format leaves the choice to the steps and the input.
func planEdit(in File, steps []Step, format string) (*plan, error) {
	p, err := newPlan(in)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		if err := p.apply(step); err != nil {
			return nil, err
		}
	}
	if err := p.chooseFormat(cmp.Or(format, p.format)); err != nil {
		return nil, err
	}
	return p, nil
}

// CanEdit reports whether a clip has what steps need, such as a sound or the parts that they name.
func CanEdit(clip Info, steps []Step) bool {
	// A second file would have to be opened, and changes nothing that later steps need.
	steps = slices.DeleteFunc(slices.Clone(steps), func(s Step) bool { return s.Audio != "" || s.Overlay != "" })
	_, err := planEdit(File{Info: clip}, separateReversals(expandShorts(steps)), "")
	return err == nil
}

func (p *plan) usualFormat() string {
	same, smaller := outputs[p.in.Format], p.audioRate > 0 || p.limit > 0
	switch {
	case p.picture && p.in.Kind == Animation && p.quality == 0 && !smaller:
		return "gif"
	case p.picture && p.codec == "keep" && p.in.VideoCodec == "vp9":
		return "webm"
	case p.picture:
		return "mp4"
	case same.audio != "" && same.video == "" && (!same.lossless || !smaller):
		return p.in.Format
	}
	return "mp3"
}

// chooseFormat settles the result's format, and drops what that cannot hold.
func (p *plan) chooseFormat(format string) error {
	format = cmp.Or(format, p.usualFormat())
	out, ok := outputs[format]
	switch {
	case !ok || p.stills > 0 && !out.still():
		return badFormat(format, outputs)
	case out.video != "" && !p.picture && p.in.moving() && out.audio != "":
		// The sound alone, in a container that could hold more.
		out.video = ""
	case out.video != "" && !p.picture:
		return p.in.noPicture()
	}
	p.format = format
	p.picture, p.sound = out.video != "", p.sound && out.audio != ""
	if out.still() {
		p.stills = max(1, p.stills)
	}
	switch {
	case !p.picture && !p.sound:
		return p.in.noSound()
	case p.stills > mostStills:
		return locales.New("media.too_many_frames").With("Most", number(mostStills))
	case format == "gif":
		return p.fitGIF()
	}
	return nil
}

func (p *plan) fitGIF() error {
	if p.in.Kind != Animation && !p.rateChosen {
		p.setRate(min(p.steadyRate(), gifRate))
	}
	if p.in.Kind != Animation && !p.sizeChosen {
		p.shrinkTo(gifSide)
	}
	if held := p.gifBytes(); held > mostGIFBytes {
		return locales.New("media.gif_too_long").With("Length", Clock(math.Floor(p.duration*mostGIFBytes/float64(held))))
	}
	return nil
}

func (p *plan) gifBytes() int64 { return int64(4 * p.duration * p.fps * float64(p.width*p.height)) }

func badFormat[T any](format string, known map[string]T) error {
	return locales.New("media.bad_format").Code("Format", format).With("Formats", strings.Join(slices.Sorted(maps.Keys(known)), ", "))
}
