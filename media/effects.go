package media

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"remora/locales"
)

// effects is the part of a plan that draws on more than its input's frames, one at a time.
type effects struct {
	// newSound means that the sound's filters begin with a source of their own, and take none from the input.
	newSound bool
	// framed means that a frame has to be placed on a speaker, and frameSide is its shorter side.
	framed    bool
	frameSide float64
	seen      facePlaces
	// enlarged means that a frame was scaled up, so that the picture has no detail as fine as its pixels.
	enlarged bool
	// round means that only a circle of the picture shows.
	round bool
	// held is how many bytes the filters keep in memory.
	held int64
	// notes tell the person what the result had to go without.
	notes []locales.Text
	// interim means that another pass reads the result, and so finds out whether it decodes.
	interim bool
	// inputEnds, if set, waits for decodeEnds of the input, whose frames the result is to have.
	inputEnds func() (File, error)
}

// plan works out an edit, and makes whatever its filters read.
func (j *Job) plan(ctx context.Context, in File, steps []Step, format string) (*plan, error) {
	in, err := j.decodable(ctx, in)
	if err != nil {
		return nil, err
	}
	steps = captionLast(separateReversals(expandShorts(steps)))
	if len(steps) == 1 && format == "" {
		steps[0].alone = reflect.DeepEqual(steps[0], Step{Operation: steps[0].Operation, Amount: steps[0].Amount})
	}
	for i := range steps {
		if err := cmp.Or(j.loadMusic(ctx, &steps[i]), j.loadInset(ctx, &steps[i])); err != nil {
			return nil, err
		}
	}
	// A request that cannot work is refused before any pass is spent on it.
	p, err := planEdit(in, steps, format)
	if err == nil {
		err = j.checkModels(p, steps)
	}
	if err != nil {
		return nil, err
	}
	j.watchWhileListening(ctx, in, steps)
	for i := 0; i < len(steps); i++ {
		switch steps[i].Operation {
		case "stabilize":
			err = j.measureShake(ctx, in, steps[:i+1])
		case "reverse":
			var rest []Step
			if in, rest, err = j.reverseIfLarge(ctx, in, steps[:i+1]); rest != nil {
				steps, i, format = slices.Concat(rest, steps[i+1:]), 0, p.format
			}
		default:
			var asked bool
			if asked, err = j.find(ctx, in, steps[:i+1]); !asked {
				continue
			}
		}
		if err == nil {
			p, err = planEdit(in, steps, format)
		}
		if err != nil {
			return nil, err
		}
	}
	p.holdLastFrame()
	return p, nil
}

// holdLastFrame keeps the pause at the end of a GIF, whose last frame ffmpeg would show only as long as the one before.
func (p *plan) holdLastFrame() {
	if p.format == "gif" && p.in.frames != nil && p.uneven && !p.trimmed() && p.duration == p.in.Duration && !p.custom {
		delays := p.in.frames.delays
		p.extra = append(p.extra, "-final_delay", strconv.Itoa(min(delays[len(delays)-1]/10, math.MaxUint16)))
	}
}

// linked returns a file under a name in the scratch folder, which a filter can be given with no quoting.
func (j *Job) linked(f File) (File, error) {
	name := j.scratch().newName(f.Format)
	err := j.scratch().link(f.Path, name)
	f.Path = j.scratch().path(name)
	return f, err
}

// mirror flips the picture, by default left to right.
func mirror(p *plan, s *Step) {
	if s.Direction == "vertical" {
		p.add("vflip")
	} else {
		p.add("hflip")
	}
}

// toLevels leaves the picture in 8 bits, with video's levels.
func (c *canvas) toLevels() {
	c.toneMap()
	c.add("format=yuv420p|yuva444p")
}

// adjust multiplies brightness, contrast and saturation as is done for a photo. Zero changes nothing.
func (c *canvas) adjust(brightness, contrast, saturation float64) {
	if brightness == 0 && contrast == 0 && saturation == 0 {
		return
	}
	brightness, contrast, saturation = cmp.Or(brightness, 1), cmp.Or(contrast, 1), cmp.Or(saturation, 1)
	c.toLevels()
	c.add("lutyuv=y='clip(((val-16)*%s-110)*%s+126,16,235)':u='%[3]s':v='%[3]s'", number(brightness), number(contrast),
		fmt.Sprintf("clip((val-128)*%s+128,16,240)", number(brightness*contrast*saturation)))
}

func removeColour(p *plan, _ *Step) {
	p.toLevels()
	p.add("lutyuv=u=128:v=128")
}

// denoise cleans the picture of grain and the sound of steady noise, or only one of them.
func denoise(p *plan, s *Step) {
	amount := cmp.Or(s.Amount, 1)
	if p.picture && s.Only != "sound" {
		p.add("hqdn3d=%s", number(4*amount))
	}
	if p.sound && s.Only != "picture" {
		// The filter delays the sound by two of its steps, which are an 80th of a second.
		const delay = 48000 / 40
		p.addAudio("aresample=48000,apad=pad_len=%[1]d,afftdn=nr=%[2]s:nf=-35,atrim=start_sample=%[1]d,asetpts=PTS-%[1]d/SR/TB", delay, number(min(20*amount, 97)))
	}
}

// checkDenoise refuses to clean a part that is not there.
func checkDenoise(p *plan, s *Step) error {
	return p.canDo(*s, map[string]clipPart{"picture": itsPicture, "sound": itsSound}[s.Only])
}

// stabilize smooths the camera's path, zooming in just enough to hide the edges. It needs the motion measured first.
func stabilize(p *plan, s *Step) {
	p.usesTime = true
	p.makeEven()
	p.toLevels()
	if s.measuring {
		// Only the measurements are wanted of this pass.
		p.add("vidstabdetect=result=%s:shakiness=6:accuracy=6:stepsize=12", s.motion)
		p.shrinkTo(16)
		p.sound = false
		return
	}
	p.add("vidstabtransform=input=%s:smoothing=%d:interpol=bilinear", s.motion, max(1, int(p.steadyRate()/2*cmp.Or(s.Amount, 1))))
}

// measureShake runs the stabiliser's first pass over the steps, and tells the last of them where the measurements are.
func (j *Job) measureShake(ctx context.Context, in File, steps []Step) error {
	last := &steps[len(steps)-1]
	last.motion = j.scratch().newName("trf")
	first := last.shaping()
	first.Operation, first.motion, first.measuring = last.Operation, last.motion, true
	_, err := j.pass(ctx, in, "mp4", append(slices.Clone(steps[:len(steps)-1]), first)...)
	return err
}

// pass makes a file on the way to a result. It is spared the result's limits, since it will be read again.
func (j *Job) pass(ctx context.Context, in File, format string, steps ...Step) (File, error) {
	p, err := planEdit(in, steps, format)
	if err != nil {
		return File{}, err
	}
	p.limit, p.videoRate, p.audioRate, p.interim = 0, 0, 0, true
	made, err := j.encode(ctx, p)
	if err != nil {
		return File{}, err
	}
	return j.reopen(ctx, made.scratchName(), in.Name)
}

// drawCaption draws the step's text, if it has any.
func (p *plan) drawCaption(s Step) error {
	switch {
	case strings.TrimSpace(s.Text) == "":
		return nil
	case s.Operation == "meme":
		return p.drawMeme(s.Caption, s.shown)
	}
	return p.drawText(s.Caption, 1, s.shown)
}
