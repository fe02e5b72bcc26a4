package media

import (
	"cmp"
	"image"
	"image/color"
	"strings"

	"remora/locales"
)

// ImageStep is one change to a picture. As in a Step, every field that is set applies.
type ImageStep struct {
	Operation ImageOperation `json:"operation,omitempty"`
	// Images are workspace paths.
	Images []string `json:"images,omitempty" max:"24" jsonschema:"collage: the other pictures; logo, watermark: the logo"`
	Geometry
	Preset     PicturePreset `json:"preset,omitempty" jsonschema:"a size; passport is 35x45 mm"`
	Background string        `json:"background,omitempty" jsonschema:"for padding and transparent parts: a colour, transparent or blur"`
	Direction  string        `json:"direction,omitempty" enum:"horizontal,vertical"`
	Brightness float64       `json:"brightness,omitempty"`
	Contrast   float64       `json:"contrast,omitempty"`
	Saturation float64       `json:"saturation,omitempty"`
	Amount     float64       `json:"amount,omitempty"`
	Caption
	Format  string  `json:"format,omitempty" jsonschema:"jpg, png, webp, gif, bmp or tiff"`
	Quality int     `json:"quality,omitempty" jsonschema:"1 to 100"`
	MaxKB   float64 `json:"max_kb,omitempty"`

	// logo and collage are what the images were opened as.
	logo, collage *source
	// opacity is that of the logo and the text, from 0 to 1.
	opacity float64
	// meme has the text drawn as one.
	meme bool
	seen sighting
}

// picturePlan is a whole edit of a picture, done by one run of libvips.
type picturePlan struct {
	in     File
	source source
	// box is the upright part of the input to read, and boxSize what it is scaled to.
	// Crops and resizes go here until there is another change, so that a JPEG is decoded no larger than it must be.
	box     image.Rectangle
	boxSize image.Point
	// changes are then made to each frame.
	changes []func(layer) layer
	// width, height and alpha are the picture's after those, and peak is the most pixels that it ever has.
	width, height, peak int
	alpha               bool
	// ground is the last background given. It is nil by default, which is white, or none for a picture with alpha.
	ground     *color.NRGBA
	blurGround bool

	// outputFormat is the one that the output's name asks for, if any. It wins over the steps'.
	format, outputFormat string
	quality              int
	dpi                  float64
	// limit is the size that the result may not pass, in bytes; softLimit gets one more attempt, and may then be passed.
	limit, softLimit int64
	// keepSize has the limit met by lowering the quality alone.
	keepSize bool
	sticker  bool
	// still takes an animation's first frame, and movingPNG makes a PNG of all of them.
	still, movingPNG bool
	// toSRGB is set where colours from elsewhere join the picture, or its reader knows no profiles.
	toSRGB bool
	// needsAlpha asks for a format that holds it, and watchAlpha for flattened to be found out.
	needsAlpha, watchAlpha bool

	// These are for the notes on the result.
	enlarged                      float64
	flattened, squeezed, passport bool
	notes                         []locales.Text
}

func newPicturePlan(in File) *picturePlan {
	return &picturePlan{
		in: in, box: image.Rect(0, 0, in.Width, in.Height), boxSize: image.Pt(in.Width, in.Height),
		width: in.Width, height: in.Height, peak: in.Width * in.Height, alpha: in.alpha, movingPNG: in.Format == "png", enlarged: 1,
	}
}

// then adds a change to each frame.
func (p *picturePlan) then(change func(layer) layer) { p.changes = append(p.changes, change) }

// layers adds the plan to a graph, and returns its frames.
func (p *picturePlan) layers(g *graph) []layer {
	// A JPEG keeps its profile, and so all of a phone's wide colours. Many viewers of other formats ignore one.
	frames := p.source.read(g, p.box, p.boxSize, p.format == "jpg" && !p.toSRGB)
	for i := range frames {
		for _, change := range p.changes {
			frames[i] = change(frames[i])
		}
	}
	return frames
}

func (p *picturePlan) animated() bool {
	return p.in.Kind == Animation && !p.still && (p.format == "gif" || p.format == "webp" || p.format == "png" && p.movingPNG)
}

func (p *picturePlan) frameCount() int {
	if p.animated() {
		return len(p.in.frames.delays)
	}
	return 1
}

// small reports whether the file's size matters.
func (p *picturePlan) small() bool { return p.limit > 0 || p.softLimit > 0 }

// plan works out an edit from the probe and a request. It touches nothing.
func (p *picturePlan) plan(steps []ImageStep, format string) error {
	p.outputFormat = format
	for _, step := range steps {
		if err := p.apply(step); err != nil {
			return err
		}
	}
	p.format = cmp.Or(format, p.format, p.usualFormat())
	if _, ok := pictureCodecs[p.format]; !ok {
		return badFormat(p.format, pictureCodecs)
	}
	return nil
}

// usualFormat is the input's, unless that cannot be written or does not suit the edit.
func (p *picturePlan) usualFormat() string {
	own := p.in.Format
	_, writable := pictureCodecs[own]
	switch {
	case p.in.Kind == Animation:
		return own
	case p.small() && (p.alpha || own == "webp"):
		return "webp"
	case p.alpha && (!writable && p.in.alpha || p.needsAlpha && (!writable || !holdsAlpha(own))):
		return "png"
	case p.small() || !writable:
		return "jpg"
	}
	return own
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
	if err := cmp.Or(err, s.check(op), p.chooseGround(s.Background)); err != nil {
		return err
	}
	if err := p.frameHead(s); err != nil {
		return err
	}
	if err := p.shape(s.Geometry, s.Preset); err != nil {
		return err
	}
	if s.Direction != "" {
		p.flip(s.Direction)
	}
	if op.plan != nil {
		op.plan(p, &s)
	}
	p.adjust(s)
	if s.Background != "" && p.ground != nil && *p.ground != transparent {
		p.flatten(*p.ground)
	}
	p.format, p.quality = cmp.Or(formatNamed(s.Format), p.format), cmp.Or(s.Quality, p.quality)
	if s.MaxKB > 0 {
		p.limit, p.softLimit = int64(s.MaxKB*1000), 0
	}
	return cmp.Or(p.overlayLogo(s), p.drawText(s))
}
