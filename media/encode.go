package media

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"remora/locales"
)

// output is a format that edits of video and sound can be written in.
type output struct {
	muxer string
	// video and audio are its codecs, by ffprobe's names.
	video, audio string
	lossless     bool
}

var outputs = map[string]output{
	"mp4":  {muxer: "mp4", video: "h264", audio: "aac"},
	"mov":  {muxer: "mov", video: "h264", audio: "aac"},
	"mkv":  {muxer: "matroska", video: "h264", audio: "aac"},
	"avi":  {muxer: "avi", video: "h264", audio: "mp3"},
	"webm": {muxer: "webm", video: "vp9", audio: "opus"},
	"gif":  {muxer: "gif", video: "gif"},
	"mp3":  {muxer: "mp3", audio: "mp3"},
	"m4a":  {muxer: "ipod", audio: "aac"},
	"aac":  {muxer: "adts", audio: "aac"},
	"ogg":  {muxer: "ogg", audio: "opus"},
	"opus": {muxer: "opus", audio: "opus"},
	"wav":  {muxer: "wav", audio: "pcm_s16le", lossless: true},
	"flac": {muxer: "flac", audio: "flac", lossless: true},
}

var audioEncoders = map[string]string{"mp3": "libmp3lame", "opus": "libopus"}

const (
	leastVideoRate = 24_000
	leastAudioRate = 16_000
	// An attempt to meet a size limit is followed by at most this many tighter ones.
	mostRetries = 3
	// slack keeps a frame that lies exactly on a cut on the right side of it, in seconds.
	slack = 0.0004
)

// Edit applies steps to a video or a sound in one encode. An empty format leaves the choice to the steps.
func (j *Job) Edit(ctx context.Context, in File, steps []Step, format string) (File, error) {
	p, err := planEdit(in, steps, format)
	if err != nil {
		return File{}, err
	}
	aim := float64(p.limit) * 0.95
	for retries := 0; ; retries++ {
		attempt := p.clone()
		if p.limit > 0 && !attempt.squeeze(aim, retries > 0) {
			return File{}, cannotFit(in, p.limit)
		}
		out, err := j.encode(ctx, attempt)
		switch {
		case err != nil || p.limit == 0 || out.Size <= p.limit:
			return out, err
		case retries == mostRetries:
			return File{}, cannotFit(in, p.limit)
		}
		aim *= 0.92 * float64(p.limit) / float64(out.Size)
	}
}

func cannotFit(in File, limit int64) error {
	return locales.New("media.cannot_fit").Code("Name", in.Name).With("Limit", humanize.Bytes(uint64(limit)))
}

func (p *plan) clone() *plan {
	c := *p
	c.filters, c.audio = slices.Clone(p.filters), slices.Clone(p.audio)
	return &c
}

// squeeze aims the plan at a size in bytes, and reports whether that can give anything worth having.
func (p *plan) squeeze(size float64, missed bool) bool {
	out, rate := outputs[p.format], int64(size*8/p.duration)
	switch {
	case out.lossless:
		return !missed
	case out.video == "gif":
		p.shrink(math.Sqrt(size / (0.95 * float64(p.limit))))
		return true
	case !p.picture:
		p.audioRate = min(rate, 128_000, max(leastAudioRate, cmp.Or(p.in.audioBitrate, p.in.bitrate())))
		return rate >= leastAudioRate/2
	}
	if p.sound {
		p.audioRate = max(leastAudioRate, min(rate/8, 128_000))
		rate -= p.audioRate
	}
	// The encoder may overshoot by the buffer that it starts with.
	p.videoRate = int64(float64(rate) * p.duration / (p.duration + p.buffer()))
	p.quality = cmp.Or(p.quality, 23)
	// Below some bits a pixel, a smaller picture looks better than a blocky one.
	const leastBitsAPixel = 0.03
	p.shrink(math.Sqrt(float64(max(p.videoRate, 1)) / (leastBitsAPixel * float64(p.width*p.height) * min(cmp.Or(p.fps, 30), 30))))
	return p.videoRate >= leastVideoRate
}

// buffer is how long the bitrate may stay above its ceiling, in seconds.
func (p *plan) buffer() float64 { return max(0.1, min(2, p.duration/8)) }

func (j *Job) encode(ctx context.Context, p *plan) (File, error) {
	name := j.newName(p.format)
	c := command{args: p.args(name), about: p.in}
	if p.picture && !p.copiesPicture() {
		c.heavy, c.memory = true, encodeMemory(p.peak)
	}
	c.heavy = c.heavy || p.sound && !p.copiesSound() && p.duration > 600
	reached, err := j.ffmpeg(ctx, c, p.duration)
	if err != nil {
		return File{}, err
	}
	if p.picture && reached.frames == 0 {
		return File{}, errEmptyRange
	}
	out := File{Name: p.in.Name, Path: filepath.Join(j.scratch, name), Info: p.result()}
	out.Size, err = j.size(name)
	return out, err
}

// result is what the plan will make, which saves probing it.
func (p *plan) result() Info {
	out := outputs[p.format]
	info := Info{Kind: Audio, Format: p.format, Duration: p.duration}
	if p.sound {
		info.AudioCodec = out.audio
	}
	if p.picture {
		info.Kind, info.VideoCodec, info.Width, info.Height, info.FPS = Video, out.video, p.width, p.height, p.fps
	}
	if out.video == "gif" {
		info.Kind = Animation
	}
	return info
}

func (p *plan) copiesPicture() bool {
	return p.in.playable() && outputs[p.format].video == "h264" && p.format != "avi" && len(p.filters) == 0 &&
		p.quality == 0 && !p.trimmed()
}

func (p *plan) copiesSound() bool {
	return outputs[p.format].audio == p.in.AudioCodec && len(p.audio) == 0 && p.audioRate == 0 && !p.trimmed()
}

// args completes the plan's filters, and returns ffmpeg's arguments.
func (p *plan) args(name string) []string {
	var args []string
	if p.start > 0 {
		args = append(args, "-ss", number(max(0, p.start-slack)))
	}
	if p.start+p.length < p.in.Duration {
		args = append(args, "-t", number(max(slack, p.length-slack)))
	}
	args = append(args, p.in.input()...)
	if p.picture {
		args = slices.Concat(args, []string{"-map", "0:" + strconv.Itoa(p.in.videoIndex)}, p.videoArgs())
	}
	if p.sound {
		args = slices.Concat(args, []string{"-map", "0:" + strconv.Itoa(p.in.audioIndex)}, p.audioArgs())
	}
	return append(args, outputs[p.format].args(name)...)
}

// args writes a file without the input's tags, among which is where it was recorded.
func (o output) args(name string) []string {
	args := []string{"-map_metadata", "-1", "-map_chapters", "-1", "-fflags", "+bitexact", "-f", o.muxer}
	if o.muxer == "mp4" || o.muxer == "mov" || o.muxer == "ipod" {
		args = append(args, "-movflags", "+faststart")
	}
	return append(args, name)
}

func (p *plan) videoArgs() []string {
	if p.copiesPicture() {
		return []string{"-c:v", "copy"}
	}
	codec := outputs[p.format].video
	if p.in.variable && codec != "gif" {
		p.fps = min(60, max(math.Round(p.fps), 24))
		p.add("fps=%s:start_time=0", number(p.fps))
	}
	p.toneMap()
	if codec == "gif" {
		p.palette()
		return []string{"-vf", chain(p.filters), "-loop", "0"}
	}
	p.flatten()
	p.makeEven()
	var args []string
	switch {
	case p.in.Kind != Video:
		p.add("scale=out_color_matrix=bt709:out_range=tv,format=yuv420p")
		args = bt709
	case p.in.hdr():
		args = bt709
	case p.in.pixels != "yuv420p":
		p.add("scale=out_range=tv")
	}
	p.add("format=yuv420p")
	return slices.Concat([]string{"-vf", chain(p.filters)}, args, p.encoderArgs(codec))
}

var bt709 = []string{"-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709", "-color_range", "tv"}

func (p *plan) encoderArgs(codec string) []string {
	quality, ceiling := cmp.Or(p.quality, 23), strconv.FormatInt(p.videoRate, 10)
	args := []string{"-threads", strconv.Itoa(threads())}
	if codec == "vp9" {
		return append(args, "-c:v", "libvpx-vp9", "-deadline", "good", "-cpu-used", "5", "-row-mt", "1", "-crf", strconv.Itoa(quality+9), "-b:v", ceiling)
	}
	args = append(args, "-c:v", "libx264", "-preset", "veryfast", "-crf", strconv.Itoa(quality))
	if p.videoRate > 0 {
		args = append(args, "-maxrate", ceiling, "-bufsize", strconv.Itoa(int(float64(p.videoRate)*p.buffer())))
	}
	return args
}

func (p *plan) audioArgs() []string {
	if p.copiesSound() {
		return []string{"-c:a", "copy"}
	}
	out := outputs[p.format]
	args := []string{"-c:a", cmp.Or(audioEncoders[out.audio], out.audio)}
	if len(p.audio) > 0 {
		args = append(args, "-af", chain(p.audio))
	}
	if out.lossless {
		return args
	}
	rate := p.audioRate
	switch {
	case rate > 0 && rate < 48_000:
		args = append(args, "-ac", "1", "-ar", "24000")
	case p.in.channels > 2:
		args = append(args, "-ac", "2")
	}
	if rate == 0 && out.audio == "mp3" {
		return append(args, "-q:a", "3")
	}
	if rate > 0 {
		args = append(args, "-b:a", strconv.FormatInt(rate, 10))
	}
	return args
}
