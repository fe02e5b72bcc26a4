package media

import (
	"cmp"
	"strings"
)

const (
	stickerSide, mostStickerBytes = 512, 500_000
	compressedSide                = 2560
)

// ImageStep is one change to a picture. As in a Step, every field that is set applies.
type ImageStep struct {
	Operation string `json:"operation,omitempty" enum:"resize,crop,rotate,flip,convert,compress,grayscale,adjust,blur,sharpen,text,watermark,collage,sticker"`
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
}

// picturePlan is a whole edit of a picture, done by one run of ffmpeg.
type picturePlan struct {
	canvas
	in      File
	format  string
	quality int
	// limit is the size that the result may not pass, in bytes; wish is one that it should not.
	limit, wish int64
	// keepSize makes the limit cost only quality.
	keepSize bool
	// read are the options that pick a frame of a video.
	read []string
}

func newPicturePlan(in File) *picturePlan { return &picturePlan{canvas: newCanvas(in.Info), in: in} }

// plan works out an edit from the probe and a request. It touches nothing.
func (p *picturePlan) plan(steps []ImageStep, format string) error {
	for _, step := range steps {
		if step.Operation == "convert" {
			step.Format = cmp.Or(step.Format, format)
		}
		if err := p.apply(step); err != nil {
			return err
		}
	}
	usual := p.in.Format
	switch small := p.limit > 0 || p.wish > 0; {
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

func (s ImageStep) check() error {
	text := strings.TrimSpace(s.Text) != ""
	return cmp.Or(
		missing(s.Operation, []requirement{
			{"resize", "width, height, scale", s.sized()},
			{"crop", "crop", s.Crop != ""},
			{"convert", "format", s.Format != ""},
			{"adjust", "brightness, contrast, saturation", s.Brightness != 0 || s.Contrast != 0 || s.Saturation != 0},
			{"text", "text", text},
			{"watermark", "text, images", text || len(s.Images) > 0},
			{"collage", "images", len(s.Images) > 0},
		}),
		between("quality", float64(s.Quality), 1, 100), between("max_kb", s.MaxKB, 1, 1e6), between("amount", s.Amount, 0.1, 10),
		between("brightness", s.Brightness, 0.1, 4), between("contrast", s.Contrast, 0.1, 4), between("saturation", s.Saturation, 0.1, 3),
	)
}

func (p *picturePlan) apply(s ImageStep) error {
	if s.Operation == "rotate" {
		s.Rotate = cmp.Or(s.Rotate, 90)
	}
	if err := cmp.Or(s.check(), p.shape(s.Geometry)); err != nil {
		return err
	}
	p.operate(s)
	p.adjust(s)
	opacity := 1.0
	if s.Operation == "watermark" {
		opacity, s.Position = 0.6, cmp.Or(s.Position, "bottom-right")
	}
	if s.logo.Kind != "" {
		if err := p.stamp(s.logo, s.Position, opacity); err != nil {
			return err
		}
	}
	p.format, p.quality = cmp.Or(formatNamed(s.Format), p.format), cmp.Or(s.Quality, p.quality)
	if s.MaxKB > 0 {
		p.limit, p.wish = int64(s.MaxKB*1000), 0
	}
	if strings.TrimSpace(s.Text) == "" {
		return nil
	}
	p.toRGB()
	return p.write(s.Caption, opacity, cue{to: forever, text: s.Text})
}

// operate does what an operation means beyond its parameters.
func (p *picturePlan) operate(s ImageStep) {
	switch amount := cmp.Or(s.Amount, 1); s.Operation {
	case "flip":
		p.add("%s", map[bool]string{true: "vflip", false: "hflip"}[s.Direction == "vertical"])
	case "grayscale":
		p.saturate(0)
	case "blur":
		// In proportion to the picture, so that a large one looks as blurred as a small one.
		p.add("gblur=sigma=%s:steps=2", number(min(1024, amount*max(1, float64(min(p.width, p.height))/120))))
	case "sharpen":
		p.add("format=yuva444p|yuv444p,unsharp=5:5:%s", number(min(amount, 5)))
	case "compress":
		if s.MaxKB == 0 && s.Quality == 0 {
			p.quality, p.wish = 75, p.in.Size*9/10
			if !s.sized() {
				p.within(compressedSide)
			}
		}
	case "collage":
		p.format = "jpg"
	case "sticker":
		p.fit(stickerSide, stickerSide)
		p.format, p.limit, p.keepSize = "webp", mostStickerBytes, true
	}
}

func (p *picturePlan) toRGB() {
	p.add("format=%s", map[bool]string{true: "rgba", false: "rgb24"}[p.alpha])
}

// adjust takes factors, of which 1 changes nothing.
func (p *picturePlan) adjust(s ImageStep) {
	if s.Brightness != 0 || s.Contrast != 0 {
		p.toRGB()
		p.add("lutrgb=r='%[1]s':g='%[1]s':b='%[1]s'", "clip((val*"+number(cmp.Or(s.Brightness, 1))+"-128)*"+number(cmp.Or(s.Contrast, 1))+"+128,0,255)")
	}
	if s.Saturation != 0 {
		p.saturate(s.Saturation)
	}
}

func (p *picturePlan) saturate(factor float64) { p.add("hue=s=%s", number(factor)) }

// stamp lays a logo over the picture, at a fifth of its size.
func (p *picturePlan) stamp(logo File, position string, opacity float64) error {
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
