package media

import "context"

// Preview returns an upright JPEG of a picture, or of an early frame of a video, with no side longer than side.
func (j *Job) Preview(ctx context.Context, in File, side int) (File, error) {
	set := func(p *picturePlan) {
		p.format, p.quality = "jpg", 85
		p.shrinkTo(side)
	}
	if in.Kind != Video {
		return j.render(ctx, in, set)
	}
	frame := func(read []string) (File, error) {
		p := newPicturePlan(in)
		set(p)
		p.read = read
		return j.draw(ctx, *p)
	}
	first, later := in.readFirstFrame(), []string{"-ss", number(min(1, in.Duration/3))}

	// The first frame is the quickest to get, but it is often black, which the file's index or a JPEG's size gives away.
	if in.movie.startsBlank(in.Width * in.Height) {
		if out, err := frame(later); err == nil {
			return out, nil
		}
		return frame(first)
	}
	quick, err := frame(first)
	if err != nil {
		return frame(later)
	}
	if blank := int64(300 + quick.Width*quick.Height/50); quick.Size <= blank {
		if out, err := frame(later); err == nil {
			return out, nil
		}
	}
	return quick, nil
}

// readFirstFrame returns the options with which ffmpeg decodes no more of a video than that.
func (f File) readFirstFrame() []string {
	options := []string{"-skip_frame", "nokey", "-t", "0.01", "-threads", "1"}
	if f.movie != nil {
		options = append(options, "-nofind_stream_info")
	}
	return options
}
