package media

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"image/color"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"remora/locales"
)

// EditImage applies steps to a picture, which it first turns upright. An empty format leaves the choice to the steps.
func (j *Job) EditImage(ctx context.Context, in File, steps []ImageStep, format string) (File, error) {
	if err := checkPictures(in); err != nil {
		return File{}, err
	}
	steps = slices.Clone(steps)
	for i, step := range steps {
		op := pictureOperations.find(string(step.Operation))
		images, err := j.OpenAll(ctx, step.Images)
		switch {
		case err != nil || len(images) == 0:
		case op.load == nil || op.onlyFirst && i > 0:
			err = errors.New("images are for a logo or a watermark, or for a collage as the first step")
		default:
			in, err = op.load(ctx, j, in, images, &steps[i])
		}
		if err != nil {
			return File{}, err
		}
	}
	if err := j.seeStill(ctx, in, steps, format); err != nil {
		return File{}, err
	}
	p := newPicturePlan(in)
	if err := p.plan(steps, format); err != nil {
		return File{}, err
	}
	if p.sticker && in.Kind == Animation && format == "" {
		return j.videoSticker(ctx, p)
	}
	p.watchAlpha = true
	preview := j.previewBeside(ctx, p)
	out, err := j.drawWithin(ctx, p)
	if err != nil {
		return File{}, err
	}
	if out, err = j.checkPicture(ctx, p, out); err != nil {
		return File{}, err
	}
	thumbnail, _ := preview() // without it, one is drawn of the result
	latest.keep(out, thumbnail)
	return out, nil
}

// videoSticker finishes the sticker of an animation. Chat apps show an animated WebP as a still.
func (j *Job) videoSticker(ctx context.Context, p *picturePlan) (File, error) {
	frames, err := j.drawAPNG(ctx, p)
	if err != nil {
		return File{}, err
	}
	made, err := j.Edit(ctx, frames, []Step{{Operation: "sticker"}}, "")
	if err != nil {
		return File{}, err
	}
	return made[0], nil
}

// drawWithin meets the plan's limit by giving up some quality first, and then size.
func (j *Job) drawWithin(ctx context.Context, p *picturePlan) (File, error) {
	const fairQuality, farOver = 60, 3
	limit := cmp.Or(p.limit, p.softLimit)
	for attempt := 0; ; attempt++ {
		out, err := j.draw(ctx, p)
		if err != nil || limit == 0 || out.Size <= limit || p.limit == 0 && attempt > 0 {
			return out, err
		}
		over, quality, lossy := float64(out.Size)/float64(limit), cmp.Or(p.quality, usualQuality), p.format == "jpg" || p.format == "webp"
		switch {
		case p.keepSize && lossy && quality > 1:
			p.quality = max(1, quality-15)
		case p.keepSize:
			return File{}, cannotFit(p.in, limit)
		case lossy && quality > fairQuality && over <= farOver:
			p.quality = max(fairQuality, quality-15)
		case p.limit == 0:
			p.shrink(max(0.5, 0.92/math.Sqrt(over)))
		case lossy && quality > fairQuality:
			p.quality = min(quality, 75)
			return j.shrinkWithin(ctx, p, over/2) // the lower quality saves the rest
		default:
			return j.shrinkWithin(ctx, p, over)
		}
	}
}

// shrinkWithin looks for a scale at which a picture that is so many times over its limit nearly fills it.
func (j *Job) shrinkWithin(ctx context.Context, p *picturePlan, over float64) (best File, err error) {
	const attempts, aim, nearEnough = 7, 0.9, 0.7
	whole := *p
	fits, tooBig, scale := 0.0, 1.0, 1.0
	for range attempts {
		if scale *= math.Sqrt(aim / over); scale <= fits || scale >= tooBig {
			scale = (fits + tooBig) / 2
		}
		smaller := whole
		smaller.changes, smaller.squeezed = slices.Clip(whole.changes), true
		smaller.shrink(scale)
		out, err := j.draw(ctx, &smaller)
		if err != nil {
			return File{}, err
		}
		if over = float64(out.Size) / float64(p.limit); over > 1 {
			tooBig = scale
			continue
		}
		if fits, best, *p = scale, out, smaller; over >= nearEnough {
			break
		}
	}
	if fits == 0 {
		return File{}, cannotFit(p.in, p.limit)
	}
	return best, nil
}

// checkPicture reads a result back, refuses one that is not what was planned, and notes what it lost.
func (j *Job) checkPicture(ctx context.Context, p *picturePlan, out File) (File, error) {
	got, err := j.reopenAs(ctx, out.scratchName(), File{Name: out.Name, upright: true})
	if ctx.Err() != nil {
		return File{}, context.Cause(ctx)
	}
	// Encoders merge frames that are alike, down to a still, so the length is compared and not their number.
	length := 0.0
	if p.animated() && got.Kind == Animation {
		length = p.in.Duration
	}
	if err != nil || got.Format != out.Format || got.Width != p.width || got.Height != p.height ||
		math.Abs(got.Duration-length) > 0.01*float64(p.frameCount()) {
		return File{}, locales.New("picture.ruined").File("Name", out.Name)
	}
	got.notes = slices.Concat(p.notes, p.losses())
	return got, nil
}

// losses says what the result lacks that nobody asked to lose.
func (p *picturePlan) losses() (notes []locales.Text) {
	note := func(when bool, text locales.Text) {
		if when {
			notes = append(notes, text)
		}
	}
	const blurryFrom = 2
	note(p.in.Kind == Animation && !p.animated(), locales.New("picture.first_frame"))
	note(p.in.Pages > 1, locales.New("picture.first_page").With("Pages", strconv.Itoa(p.in.Pages)))
	note(p.flattened, locales.New("picture.flattened"))
	note(p.squeezed, locales.New("picture.squeezed").With("Size", dimensions(p.width, p.height)).Size("Limit", uint64(p.limit)))
	note(p.enlarged > blurryFrom, locales.New("picture.enlarged").With("Times", decimal(p.enlarged, 1)))
	note(p.passport, locales.New("picture.passport"))
	return notes
}

// drawStill draws a picture's first frame as set directs.
func (j *Job) drawStill(ctx context.Context, in File, set func(*picturePlan)) (File, error) {
	if err := checkPictures(in); err != nil {
		return File{}, err
	}
	p := newPicturePlan(in)
	p.still, p.toSRGB = true, true
	set(p)
	return j.draw(ctx, p)
}

// Preview returns an upright JPEG of a picture, or of an early frame of a video, with no side longer than side.
func (j *Job) Preview(ctx context.Context, in File, side int) (File, error) {
	if kept := latest.find(in.stat); kept.jpeg != nil && side == ThumbnailSide {
		name := j.scratch().newName("jpg")
		if err := j.scratch().write(name, bytes.NewReader(kept.jpeg)); err != nil {
			return File{}, err
		}
		return j.made(name, in.Name, kept.thumbnail)
	}
	return j.preview(ctx, in, side, previewQuality)
}

func (j *Job) preview(ctx context.Context, in File, side, quality int) (File, error) {
	if in.Kind == Video {
		return j.previewVideo(ctx, in, side)
	}
	return j.drawStill(ctx, in, func(p *picturePlan) { p.asPreview(side, quality) })
}

func (p *picturePlan) asPreview(side, quality int) {
	p.format, p.quality, p.toSRGB = "jpg", quality, true
	p.shrinkTo(side)
}

// previewBeside starts on the thumbnail of a large JPEG's conversion. A JPEG can be decoded at an eighth
// of its size while the result is written, whereas the result would have to be decoded whole afterwards.
func (j *Job) previewBeside(ctx context.Context, p *picturePlan) func() (File, error) {
	const large = 4_000_000 // pixels
	if p.in.Format != "jpg" || p.format == "jpg" || len(p.changes) > 0 || p.source.count > 0 || p.width*p.height < large {
		return func() (File, error) { return File{}, nil }
	}
	small := *p
	small.asPreview(ThumbnailSide, previewQuality)
	return beside(ctx, j, func(ctx context.Context, j *Job) (File, error) { return j.draw(ctx, &small) })
}

// Upright returns a picture as an sRGB PNG, at the largest size that a frame holds.
func (j *Job) Upright(ctx context.Context, in File, width, height int) (File, error) {
	return j.drawStill(ctx, in, func(p *picturePlan) {
		p.format = "png"
		p.contain(width, height)
	})
}

// slide returns a JPEG of a picture centred in a black frame.
func (j *Job) slide(ctx context.Context, in File, width, height int) (File, error) {
	return j.drawStill(ctx, in, func(p *picturePlan) {
		p.format, p.quality, p.ground = "jpg", 96, &color.NRGBA{A: 255}
		p.contain(width, height)
		p.flatten(white)
		p.pad(width, height, false)
	})
}

// decodable returns a clip in a form that ffmpeg reads, which an animated WebP is not.
func (j *Job) decodable(ctx context.Context, in File) (File, error) {
	if in.Kind != Animation || in.Format != "webp" {
		return in, nil
	}
	return j.drawAPNG(ctx, newPicturePlan(in))
}

func (j *Job) drawAPNG(ctx context.Context, p *picturePlan) (File, error) {
	p.format, p.movingPNG = "png", true
	out, err := j.draw(ctx, p)
	if err != nil {
		return File{}, err
	}
	return j.reopen(ctx, out.scratchName(), p.in.Name)
}

func (f File) scratchName() string { return filepath.Base(f.Path) }
