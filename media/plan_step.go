package media

import (
	"cmp"
	"fmt"
	"strings"

	"remora/locales"
)

// apply adds a step to the plan: every parameter that it gives, and what its operation means beyond them.
func (p *plan) apply(s Step) error {
	op := clipOperations.find(string(s.Operation))
	s.dropZeros()
	s.shown = cue{to: forever, text: s.Text}
	err := cmp.Or(s.check(op), p.canDo(s, op.on))
	if err != nil {
		return err
	}
	if op.prepare != nil {
		err = op.prepare(p, &s)
	}
	if err := cmp.Or(err, p.applyShaping(&s)); err != nil {
		return err
	}
	if op.plan != nil {
		op.plan(p, &s)
	}
	if s.Volume != nil && *s.Volume != 1 {
		p.addAudio("volume=%s", number(*s.Volume))
	}
	if p.picture {
		p.adjust(s.Brightness, s.Contrast, s.Saturation)
	}
	p.addMusic(s)
	p.codec = cmp.Or(s.Codec, p.codec)
	p.format, p.quality = cmp.Or(formatNamed(s.Format), p.format), cmp.Or(s.Quality, p.quality)
	if s.MaxMB > 0 {
		p.limit = int64(s.MaxMB * 1e6)
	}
	return cmp.Or(p.overlay(s), p.drawCaption(s), p.fade(s), p.addExtraArgs(s.ExtraArgs))
}

// applyShaping adds a step's cut, shape and speed.
func (p *plan) applyShaping(s *Step) error {
	p.usePreset(s)
	if s.Background != "" {
		r, g, b, err := rgb(s.Background)
		if err != nil {
			return err
		}
		p.background = fmt.Sprintf("0x%02x%02x%02x", r, g, b)
	}
	if err := cmp.Or(p.trim(*s), p.shape(s.Geometry)); err != nil {
		return err
	}
	p.changeSpeed(s.Speed)
	if s.FPS > 0 && p.picture {
		p.setRate(s.FPS)
	}
	p.sizeChosen = p.sizeChosen || s.sized()
	p.rateChosen = p.rateChosen || s.FPS > 0
	return nil
}

// canDo refuses a step that needs a picture or a sound which is not there.
func (p *plan) canDo(s Step, on clipPart) error {
	switch {
	case !p.picture && (on == itsPicture || s.Geometry != (Geometry{Fit: s.Fit}) || s.Text != "" || s.Overlay != ""):
		return p.in.noPicture()
	case !p.sound && on == itsSound:
		return p.in.noSound()
	}
	return nil
}

func (p *plan) addAudio(format string, args ...any) {
	p.audio = append(p.audio, fmt.Sprintf(format, args...))
}

func (f File) noPicture() error { return locales.New("media.no_picture").File("Name", f.Name) }
func (f File) noSound() error   { return locales.New("media.no_sound").File("Name", f.Name) }

// addExtraArgs takes a request's own ffmpeg options. Its filters join the plan's, which they would otherwise replace.
func (p *plan) addExtraArgs(args []string) error {
	for i := 0; i < len(args); i++ {
		arg, valued := args[i], i+1 < len(args)
		p.custom = true
		switch {
		case arg == "-i" || strings.Contains(arg, "://") || strings.HasSuffix(arg, "_whitelist") || i == 0 && !strings.HasPrefix(arg, "-"):
			return locales.New("media.bad_argument").Code("Argument", arg)
		case valued && (arg == "-vf" || arg == "-filter:v"):
			i++
			p.toneMap()
			p.add("%s,crop=trunc(iw/2)*2:trunc(ih/2)*2", args[i])
			p.usesTime = true
		case valued && (arg == "-af" || arg == "-filter:a"):
			i++
			p.addAudio("%s", args[i])
			p.usesTime = true
		default:
			p.extra = append(p.extra, arg)
		}
	}
	return nil
}
