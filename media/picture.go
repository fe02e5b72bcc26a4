package media

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
)

// pictureCodecs are ffmpeg's encoders of the formats that a picture can be written in.
var pictureCodecs = map[string]string{"jpg": "mjpeg", "png": "png", "webp": "libwebp", "gif": "gif", "bmp": "bmp", "tiff": "tiff"}

// EditImage applies steps to a picture, which it first turns upright. An empty format leaves the choice to the steps.
func (j *Job) EditImage(ctx context.Context, in File, steps []ImageStep, format string) (File, error) {
	if err := checkPicture(in); err != nil {
		return File{}, err
	}
	in, err := j.decodable(ctx, in)
	if err != nil {
		return File{}, err
	}
	p, err := planPicture(in, steps, format)
	if err != nil {
		return File{}, err
	}
	return j.draw(ctx, p)
}

// Preview returns an upright JPEG of a picture, or of an early frame of a video, with no side longer than side.
func (j *Job) Preview(ctx context.Context, in File, side int) (File, error) {
	if err := in.Check(); err != nil {
		return File{}, err
	}
	in, err := j.decodable(ctx, in)
	if err != nil {
		return File{}, err
	}
	p := newPicturePlan(in)
	p.format, p.quality = "jpg", 85
	p.within(side)
	return j.draw(ctx, p)
}

func (j *Job) draw(ctx context.Context, p *picturePlan) (File, error) {
	name := j.newName(p.format)
	c := command{args: p.args(name), about: p.in, memory: pictureMemory(p.peak)}
	if p.animated() {
		c.heavy, c.memory = true, c.memory+int64(4*p.in.Duration*p.in.FPS)*int64(p.width*p.height)
	}
	reached, err := j.ffmpeg(ctx, c, 0)
	if err != nil {
		return File{}, err
	}
	if reached.frames == 0 {
		return File{}, p.in.damaged()
	}
	info := Info{Kind: Image, Format: p.format, Width: p.width, Height: p.height, alpha: p.alpha}
	if p.animated() {
		info.Kind, info.Duration, info.FPS = Animation, p.in.Duration, p.in.FPS
	}
	info.Size, err = j.size(name)
	return File{Name: p.in.Name, Path: filepath.Join(j.scratch, name), Info: info}, err
}

func (p *picturePlan) animated() bool { return p.in.Kind == Animation && p.format == "gif" }

// args completes the plan's filters, and returns ffmpeg's arguments.
func (p *picturePlan) args(name string) []string {
	var args []string
	if p.at > 0 {
		args = []string{"-ss", number(p.at)}
	}
	args = slices.Concat(args, p.in.input(), []string{"-map", "0:" + strconv.Itoa(p.in.videoIndex)})
	p.toneMap()
	if p.in.Kind == Video {
		// Pictures have another colour matrix than video.
		p.add("format=rgb24")
	}
	p.add("sidedata=delete:type=DISPLAYMATRIX")
	encoder := p.encoderArgs()
	args = slices.Concat(args, []string{"-vf", chain(p.filters), "-map_metadata", "-1", "-threads", "1", "-c:v", pictureCodecs[p.format]}, encoder)
	if p.animated() {
		return append(args, "-f", "gif", name)
	}
	args = append(args, "-frames:v", "1")
	if p.format == "gif" {
		return append(args, "-f", "gif", name)
	}
	return append(args, "-f", "image2", "-update", "1", name)
}

func (p *picturePlan) encoderArgs() []string {
	quality := cmp.Or(p.quality, 90)
	switch p.format {
	case "jpg":
		p.flatten()
		p.add("scale=out_range=pc,format=yuvj420p")
		return []string{"-qmin", "1", "-q:v", strconv.Itoa(jpegScale(quality))}
	case "webp":
		p.add("format=bgra")
		return []string{"-quality", strconv.Itoa(quality)}
	case "gif":
		p.palette()
	case "bmp":
		p.flatten()
		p.add("format=bgr24")
	case "tiff":
		p.add("format=rgb24|rgba")
		return []string{"-compression_algo", "deflate"}
	case "png":
		p.add("format=rgb24|rgba|gray")
		return []string{"-pred", "mixed"}
	}
	return nil
}

// jpegScale turns the usual quality of 1 to 100 into ffmpeg's of 31 to 1.
func jpegScale(quality int) int {
	percent := 200 - 2*quality
	if quality < 50 {
		percent = 5000 / quality
	}
	return max(1, min(31, (percent+3)/8))
}
