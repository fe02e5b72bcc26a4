package media

import (
	"context"
	"image"
	"image/png"
	"io"
	"os"
)

// findSolid measures how much of a transparent picture has anything in it, on a copy small enough for the bot to hold.
func findSolid(ctx context.Context, j *Job, p *picturePlan, s *ImageStep) error {
	if !p.alpha || p.in.Kind != Image || s.Geometry != (Geometry{}) {
		return nil
	}
	const side, margin, faint = 128, 2, 0x2000
	whole := image.Rect(0, 0, p.width, p.height)
	p.format = "png"
	p.shrinkTo(side)
	drawn, err := j.draw(ctx, p)
	if err != nil {
		return err
	}
	file, err := j.scratch().open(drawn.scratchName(), os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	if size, err := png.DecodeConfig(io.NewSectionReader(file, 0, drawn.Size)); err != nil || max(size.Width, size.Height) > side {
		return p.in.damaged()
	}
	small, err := png.Decode(file)
	if err != nil {
		return p.in.damaged()
	}
	var box image.Rectangle
	size := small.Bounds().Size()
	for y := range size.Y {
		for x := range size.X {
			if _, _, _, opacity := small.At(x, y).RGBA(); opacity > faint {
				box = box.Union(image.Rect(x, y, x+1, y+1).Inset(-margin))
			}
		}
	}
	box = image.Rect(box.Min.X*whole.Dx()/size.X, box.Min.Y*whole.Dy()/size.Y, box.Max.X*whole.Dx()/size.X, box.Max.Y*whole.Dy()/size.Y).Intersect(whole)
	if 5*box.Dx() < 4*whole.Dx() || 5*box.Dy() < 4*whole.Dy() {
		s.seen.solid = box
	}
	return nil
}

// dropEmptyMargins keeps someone who was cut out of a wide photo from being a small figure in a corner.
func dropEmptyMargins(p *picturePlan, s *ImageStep) error {
	if !s.seen.solid.Empty() {
		p.crop(s.seen.solid)
	}
	return nil
}
