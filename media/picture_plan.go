package media

import (
	"cmp"

	"remora/locales"
)

// ImageStep is one change to a picture. As in a Step, every field that is set applies.
type ImageStep struct {
	Operation string `json:"operation,omitempty" enum:"resize,crop,rotate,convert"`
	Geometry
	Format  string `json:"format,omitempty" jsonschema:"jpg, png, webp, gif, bmp or tiff"`
	Quality int    `json:"quality,omitempty" jsonschema:"1 to 100"`
}

// picturePlan is a whole edit of a picture, done by one run of ffmpeg.
type picturePlan struct {
	canvas
	in      File
	format  string
	quality int
	// at is the moment of a video that the picture is taken from, in seconds.
	at float64
}

func newPicturePlan(in File) *picturePlan { return &picturePlan{canvas: newCanvas(in.Info), in: in} }

func checkPicture(in File) error {
	if in.Kind == Video || in.Kind == Audio {
		return locales.New("media.not_picture").Code("Name", in.Name)
	}
	return in.Check()
}

// planPicture works out an edit from a probe and a request. It touches nothing.
func planPicture(in File, steps []ImageStep, format string) (*picturePlan, error) {
	p := newPicturePlan(in)
	for _, step := range steps {
		if step.Operation == "convert" {
			step.Format = cmp.Or(step.Format, format)
		}
		if err := p.apply(step); err != nil {
			return nil, err
		}
	}
	p.format = cmp.Or(format, p.format, in.Format)
	if _, ok := pictureCodecs[p.format]; !ok {
		return nil, badFormat(p.format, pictureCodecs)
	}
	return p, nil
}

func (p *picturePlan) apply(s ImageStep) error {
	switch {
	case s.Operation == "resize" && !s.sized():
		return needs(s.Operation, "width, height, scale")
	case s.Operation == "crop" && s.Crop == "":
		return needs(s.Operation, "crop")
	case s.Operation == "convert" && s.Format == "":
		return needs(s.Operation, "format")
	case s.Operation == "rotate":
		s.Rotate = cmp.Or(s.Rotate, 90)
	}
	p.format, p.quality = cmp.Or(formatNamed(s.Format), p.format), cmp.Or(s.Quality, p.quality)
	return cmp.Or(between("quality", float64(s.Quality), 1, 100), p.shape(s.Geometry))
}
