package media

import (
	"cmp"
	"strings"
)

// ImageStep is one change to a picture. As in a Step, every field that is set applies.
type ImageStep struct {
	Operation ImageOperation `json:"operation,omitempty"`
	// Images are workspace paths.
	Images []string `json:"images,omitempty" max:"24" jsonschema:"collage: the other pictures; watermark: a logo"`
	Geometry
	Direction  string  `json:"direction,omitempty" enum:"horizontal,vertical"`
	Brightness float64 `json:"brightness,omitempty"`
	Contrast   float64 `json:"contrast,omitempty"`
	Saturation float64 `json:"saturation,omitempty"`
	Amount     float64 `json:"amount,omitempty"`
	Caption
	Format  string  `json:"format,omitempty" jsonschema:"jpg, png, webp, gif, bmp or tiff"`
	Quality int     `json:"quality,omitempty" jsonschema:"1 to 100"`
	MaxKB   float64 `json:"max_kb,omitempty"`

	// logo is a watermark's picture, as a PNG in the scratch folder.
	logo File
	// opacity is that of the logo and the text, from 0 to 1.
	opacity float64
}

// picturePlan is a whole edit of a picture, done by one run of ffmpeg.
type picturePlan struct {
	canvas
	in File
	// outputFormat is the one that the output's name asks for, if any. It wins over the steps'.
	format, outputFormat string
	quality              int
	// limit is the size that the result may not pass, in bytes; softLimit gets one more attempt, and may then be passed.
	limit, softLimit int64
	// keepSize has the limit met by lowering the quality alone.
	keepSize bool
	// read are the options that pick a frame of a video.
	read []string
}

func newPicturePlan(in File) *picturePlan { return &picturePlan{canvas: newCanvas(in.Info), in: in} }

// plan works out an edit from the probe and a request. It touches nothing.
func (p *picturePlan) plan(steps []ImageStep, format string) error {
	p.outputFormat = format
	for _, step := range steps {
		if err := p.apply(step); err != nil {
			return err
		}
	}
	usual := p.in.Format
	switch small := p.limit > 0 || p.softLimit > 0; {
	case small && p.in.Kind == Image && p.alpha:
		usual = "webp"
	case small && p.in.Kind == Image && usual != "webp":
		usual = "jpg"
	}
	p.format = cmp.Or(format, p.format, usual)
	if _, ok := pictureCodecs[p.format]; !ok {
		return badFormat(p.format, pictureCodecs)
	}
	return nil
}

func (s ImageStep) check(op operation[picturePlan, ImageStep]) error {
	s.Text = strings.TrimSpace(s.Text)
	return cmp.Or(
		op.checkNeeds(s),
		checkRange("quality", float64(s.Quality), 1, 100), checkRange("max_kb", s.MaxKB, 1, 1e6), checkRange("amount", s.Amount, 0.1, 10),
		checkRange("brightness", s.Brightness, 0.1, 4), checkRange("contrast", s.Contrast, 0.1, 4), checkRange("saturation", s.Saturation, 0.1, 3),
	)
}

// apply adds a step to the plan: every parameter that it gives, and what its operation means beyond them.
func (p *picturePlan) apply(s ImageStep) (err error) {
	op := pictureOperations.find(string(s.Operation))
	s.opacity = 1
	if op.prepare != nil {
		err = op.prepare(p, &s)
	}
	if err := cmp.Or(err, s.check(op), p.shape(s.Geometry)); err != nil {
		return err
	}
	if op.plan != nil {
		op.plan(p, &s)
	}
	p.adjust(s)
	if s.logo.Kind != "" {
		if err := p.overlayLogo(s.logo, s.Position, s.opacity); err != nil {
			return err
		}
	}
	p.format, p.quality = cmp.Or(formatNamed(s.Format), p.format), cmp.Or(s.Quality, p.quality)
	if s.MaxKB > 0 {
		p.limit, p.softLimit = int64(s.MaxKB*1000), 0
	}
	if strings.TrimSpace(s.Text) == "" {
		return nil
	}
	p.toRGB()
	return p.drawText(s.Caption, s.opacity, cue{to: forever, text: s.Text})
}

func (p *picturePlan) toRGB() {
	if p.alpha {
		p.add("format=rgba")
	} else {
		p.add("format=rgb24")
	}
}

// adjust takes factors, of which 1 changes nothing.
func (p *picturePlan) adjust(s ImageStep) {
	if s.Brightness != 0 || s.Contrast != 0 {
		p.toRGB()
		p.add("lutrgb=r='%[1]s':g='%[1]s':b='%[1]s'", "clip((val*"+number(cmp.Or(s.Brightness, 1))+"-128)*"+number(cmp.Or(s.Contrast, 1))+"+128,0,255)")
	}
	if s.Saturation != 0 {
		p.add("hue=s=%s", number(s.Saturation))
	}
}

// overlayLogo lays a logo over the picture, at a fifth of its size.
func (p *picturePlan) overlayLogo(logo File, position string, opacity float64) error {
	align, err := alignment(position)
	if err != nil {
		return err
	}
	mark := canvas{width: logo.Width, height: logo.Height}
	mark.fit(max(1, p.width/5), max(1, p.height/5))
	mark.add("format=rgba,colorchannelmixer=aa=%s", number(opacity))
	margin := min(p.width, p.height) / 30
	column, row := (align-1)%3, 2-(align-1)/3
	x, y := margin+column*(p.width-2*margin-mark.width)/2, margin+row*(p.height-2*margin-mark.height)/2
	p.toRGB()
	p.add("null%[1]s;movie=%[3]s:f=png_pipe,%[4]s%[2]s;%[1]s%[2]soverlay=%[5]d:%[6]d:format=rgb",
		p.label("base"), p.label("logo"), logo.scratchName(), chain(mark.filters), x, y)
	return nil
}
