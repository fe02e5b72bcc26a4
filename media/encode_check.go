package media

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"slices"

	"remora/locales"
	"remora/media/internal/mp4file"
)

// noticeable is the least difference in length that is worth telling, in seconds.
const noticeable = 0.3

// estimatedLengths are the demuxers that may only guess at a length, from the bitrate.
var estimatedLengths = []string{"mp3", "aac", "ac3", "eac3", "amr", "mpeg"}

func (p *plan) ruined(how string) locales.Text {
	return locales.New("cut.ruined_"+how).File("Name", p.in.Name)
}

// check returns a result as it really is, with notes on what it lost. One that is ruined is an error.
func (j *Job) check(ctx context.Context, p *plan, name string) (File, error) {
	// What the disk does now, while the cores decode, it need not do when the result is saved.
	if file, err := j.scratch().open(name, os.O_RDONLY); err == nil {
		go func() { _, _ = file.Sync(), file.Close() }()
	}
	out, err := j.reopen(ctx, name, p.in.Name)
	switch {
	case errors.Is(err, out.damaged()), err == nil && out.Kind == "":
		return File{}, p.ruined("unreadable")
	case err != nil:
		return File{}, err
	case p.custom:
	case p.picture && (out.Width != p.width || out.Height != p.height):
		return File{}, p.ruined("shape").With("Got", dimensions(out.Width, out.Height)).With("Wanted", dimensions(p.width, p.height))
	case p.sound && out.AudioCodec == "":
		out.notes = append(out.notes, locales.New("cut.no_sound_there"))
	}
	if out.Kind == Video && !p.interim {
		if err := j.checkEnds(ctx, p, out); err != nil {
			return File{}, err
		}
	}
	return p.checkLength(out)
}

// checkLength sets a result's length against the plan's, and its picture's against its sound's.
func (p *plan) checkLength(out File) (File, error) {
	in := p.in
	allowed := noticeable + 2/p.steadyRate() + max(p.overhang, in.overhang())/p.speed
	unknown := p.custom || out.Kind == Image || slices.Contains(estimatedLengths, in.demuxer) || in.Kind == Video && in.AudioCodec != "" && in.soundEnd == 0 && (!p.picture || !p.sound)
	switch {
	case out.overhang() > allowed:
		out.notes = append(out.notes, locales.New("cut.uneven").With("Picture", Clock(out.pictureEnd)).With("Sound", Clock(out.soundEnd)))
	case out.Duration <= 0 && out.Kind != Image:
		return File{}, errEmptyRange
	case unknown, math.Abs(out.Duration-p.duration) <= allowed+p.duration/100:
	case out.Duration < p.duration/2:
		return File{}, p.ruined("length").With("Got", Clock(out.Duration)).With("Wanted", Clock(p.duration))
	default:
		out.notes = append(out.notes, locales.New("cut.other_length").With("Got", Clock(out.Duration)).With("Wanted", Clock(p.duration)))
	}
	return out, nil
}

// overhang is by how many seconds the picture or the sound outlasts the other, if that is known.
func (i Info) overhang() float64 {
	if i.pictureEnd == 0 || i.soundEnd == 0 {
		return 0
	}
	return math.Abs(i.pictureEnd - i.soundEnd)
}

// checkEnds refuses a video whose first frame or last does not decode, and keeps its thumbnail.
func (j *Job) checkEnds(ctx context.Context, p *plan, out File) error {
	var thumbnail File
	var err error
	if p.inputEnds != nil && sameEnds(p.in.movie, out.movie) {
		thumbnail, err = p.inputEnds()
	}
	if err != nil || thumbnail.Kind == "" {
		thumbnail, err = j.decodeEnds(ctx, out, p.copied)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case worthEncoding(ctx, err):
		return p.ruined("unreadable")
	case err != nil:
		return err
	case (out.movie == nil || out.startsBlank()) && thumbnail.blank():
		thumbnail = File{}
	}
	latest.keep(out, thumbnail)
	return nil
}

// decodeEnds decodes a video's first frame and its last, and returns a thumbnail of the first.
func (j *Job) decodeEnds(ctx context.Context, f File, copied bool) (File, error) {
	last := slices.Concat(f.seekToEnd(copied), f.input(), []string{"-map", "0:V:0", "-frames:v", "1", "-f", "null", "-"})
	var said tail
	thumbnail, err := j.firstFrame(ctx, f, ThumbnailSide, command{args: last, stderr: &said})
	if err == nil && unreadable.Match(said) {
		err = f.damaged()
	}
	return thumbnail, err
}

// sameEnds reports whether two pictures have the same header, first frame and last group, so that one decodes if the other does.
func sameEnds(a, b *mp4file.Movie) bool {
	if a == nil || b == nil {
		return false
	}
	x, y := a.Video, b.Video
	same := func(i int) bool {
		one, err := x.Samples[i].Bytes()
		other, otherErr := y.Samples[i].Bytes()
		return err == nil && otherErr == nil && bytes.Equal(one, other)
	}
	if x.Turn != y.Turn || len(x.Samples) != len(y.Samples) || !slices.EqualFunc(x.Sets, y.Sets, bytes.Equal) {
		return false
	}
	for i := len(x.Samples) - 1; same(i); i-- {
		if i == 0 || x.Samples[i].Key {
			return same(0)
		}
	}
	return false
}

// seekToEnd returns the options that have ffmpeg begin at a video's last frame. Where getting
// there would be a large part of the edit's time, it begins at the last keyframe.
func (f File) seekToEnd(copied bool) []string {
	const mostPixels = 16e6 // eight frames of 1080p
	if f.movie == nil {
		args := []string{"-ss", number(max(0, f.pictureEnd-2/f.FPS))}
		if copied || f.variable || f.pictureEnd == 0 {
			args = []string{"-noaccurate_seek", "-ss", number(max(0, f.Duration-1))}
		}
		return args
	}
	video := f.movie.Video
	key := len(video.Samples) - 1
	for key > 0 && (!video.Samples[key].Key || !video.Shows(video.Samples[key])) {
		key--
	}
	if (len(video.Samples)-key)*f.Width*f.Height > mostPixels {
		return []string{"-nofind_stream_info", "-threads", "1", "-skip_frame", "nokey", "-noaccurate_seek", "-ss", number(max(0, video.Seconds(video.Samples[key].At)+slack)), "-t", "0.01"}
	}
	return []string{"-nofind_stream_info", "-ss", number(max(0, video.Seconds(f.times[len(f.times)-1])-slack))}
}
