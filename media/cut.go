package media

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"remora/locales"
	"remora/media/internal/bitstream"
	"remora/media/internal/mp4file"
)

// A splice writes a video from pieces of others. It copies their frames from a keyframe on, and
// encodes only those that depend on frames which are cut away, or that fade. The new file holds
// nothing but what it shows. Whatever cannot be matched safely is left to an encode of the whole.
type splice struct {
	pieces []piece
	// turn is in degrees clockwise, and the fades in seconds.
	turn            int
	fadeIn, fadeOut float64
	// newSound, if set, holds ffmpeg's arguments for making the sound, which is otherwise the pieces' own.
	newSound []string
}

// piece is a span of a picture, and of a sound if there is one.
type piece struct {
	span
	picture, sound *mp4file.Track
}

func (s splice) length() (seconds float64) {
	for _, piece := range s.pieces {
		seconds += piece.to - piece.from
	}
	return seconds
}

// taggedTurns are the filters that a tag can stand in for.
var taggedTurns = map[string]int{"transpose=clock": 90, "hflip,vflip": 180, "transpose=cclock": 270}

// keepsCodec reports whether the result can have the input's picture as it is encoded.
func (p *plan) keepsCodec() bool {
	if !p.picture || p.quality != 0 || p.limit != 0 || p.videoRate != 0 || p.custom || p.format == "avi" || p.in.stretched {
		return false
	}
	holds := outputs[p.format].video
	switch p.in.VideoCodec {
	case "h264":
		return holds == "h264" && p.in.playable()
	case "hevc":
		return holds == "h264" && (p.codec == "keep" || p.codec == "" && p.playsHEVC) && slices.Contains([]string{"yuv420p", "yuvj420p", "yuv420p10le"}, p.in.pixels)
	}
	return p.in.VideoCodec == "vp9" && holds == "vp9" && p.codec == "keep"
}

// splices reports whether the plan leaves most frames as they are, and how it turns them.
func (p *plan) splices() (turn int, ok bool) {
	for _, filter := range p.filters {
		if taggedTurns[filter] == 0 && !slices.Contains(p.fades.filters, filter) {
			return 0, false
		}
		turn += taggedTurns[filter]
	}
	// Only an index of the right kind can turn a picture.
	fits := outputs[p.format].indexed() || p.format == "mkv" && turn%360 == 0 && p.in.rotation == 0
	return turn, fits && p.keepsCodec() && p.track == "" && (p.in.movie != nil || !p.copiesPicture())
}

// cut makes the plan's result by a splice.
func (j *Job) cut(ctx context.Context, p *plan, turn int) (File, error) {
	m, err := j.indexed(ctx, p)
	if err != nil {
		return File{}, err
	}
	s := splice{turn: turn, fadeIn: p.fades.in, fadeOut: p.fades.out}
	for _, part := range p.kept {
		s.pieces = append(s.pieces, piece{part, m.Video, firstSound(m)})
	}
	if p.sound && (len(p.audio) > 0 || p.audioRate > 0 || !s.canCopySound()) {
		sound := p.clone()
		sound.picture, sound.format = false, "m4a"
		s.newSound = sound.args()
		p.scripts = sound.scripts
	}
	return j.splice(ctx, p, s)
}

// indexed returns the input's index. Another container is first copied into an MP4, unless most of that would be wasted.
func (j *Job) indexed(ctx context.Context, p *plan) (*mp4file.Movie, error) {
	const copyToEncode = 50 // how much faster one is than the other
	switch in := p.in; {
	case in.movie != nil:
		return in.movie, nil
	case !slices.Contains([]string{"mov", "matroska", "mpegts", "flv"}, in.demuxer), in.Duration > copyToEncode*p.duration:
		return nil, bitstream.ErrUnmatched
	}
	name := j.scratch().newName("mp4")
	args := append(p.in.input(), "-map", "0:V:0")
	if p.in.AudioCodec == "aac" {
		args = append(args, "-map", p.in.soundStream(0))
	}
	if _, err := j.ffmpeg(ctx, command{args: append(args, "-c", "copy", "-f", "mp4", name), about: p.in}, 0); err != nil {
		return nil, err
	}
	return j.readMade(name, true)
}

// readMade returns the index of a file that ffmpeg wrote, which has a picture or else a sound.
func (j *Job) readMade(name string, picture bool) (*mp4file.Movie, error) {
	file, err := j.scratch().open(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	j.handles = append(j.handles, file)
	stat, err := file.Stat()
	if err != nil {
		return nil, err
	}
	m := mp4file.Read(io.NewSectionReader(file, 0, stat.Size()))
	if m == nil || picture && m.Video == nil || !picture && m.Sounds == nil {
		return nil, bitstream.ErrUnmatched
	}
	return m, nil
}

// splice makes and checks the plan's result.
func (j *Job) splice(ctx context.Context, p *plan, s splice) (File, error) {
	header := &bitstream.Header{Codec: s.pieces[0].picture.Format.Codec}
	admitted := map[*mp4file.Track]*mp4file.Track{}
	for i, part := range s.pieces {
		if admitted[part.picture] == nil {
			track, err := j.admit(header, part.picture)
			if err != nil {
				return File{}, err
			}
			admitted[part.picture] = track
		}
		s.pieces[i].picture = admitted[part.picture]
	}
	picture, edges := s.layOut()
	picture.Sets = header.Sets
	if in := p.in; edges == nil && !p.interim && in.movie != nil && picture.Turn == in.rotation && len(picture.Samples) == len(in.movie.Video.Samples) {
		// The frames stay as they are, so their check need not wait for the sound and the writing.
		p.inputEnds = beside(ctx, j, func(ctx context.Context, j *Job) (File, error) { return j.decodeEnds(ctx, in, true) })
	}
	sound, err := j.encodeChanges(ctx, p, s, header, picture, edges)
	if err != nil {
		return File{}, err
	}
	if sound == nil && p.sound {
		sound = s.copySound()
	}
	tracks := []*mp4file.Track{picture}
	if sound != nil {
		tracks = append(tracks, sound)
	}
	name, err := j.writeMovie(p.format == "mov", tracks...)
	if err == nil && p.format == "mkv" {
		made := File{Info: Info{demuxer: "mov"}, Path: j.scratch().path(name)}
		name = j.scratch().newName(p.format)
		_, err = j.ffmpeg(ctx, command{args: slices.Concat(made.input(), []string{"-c", "copy"}, outputs[p.format].args(), []string{name}), about: p.in}, 0)
	}
	if err != nil {
		return File{}, err
	}
	p.duration, p.copied = s.length(), true
	return j.check(ctx, p, name)
}

// admit adds a picture's parameter sets to a header, and returns the picture as it must then be stored.
func (j *Job) admit(header *bitstream.Header, picture *mp4file.Track) (*mp4file.Track, error) {
	change, err := header.Add(picture.Sets)
	if err != nil || !change.Needed {
		return picture, err
	}
	file, err := j.scratch().open(j.scratch().newName(""), os.O_RDWR|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	j.handles = append(j.handles, file)
	changed, offset := *picture, int64(0)
	changed.Samples = slices.Clone(picture.Samples)
	for i, sample := range picture.Samples {
		frame, err := sample.Bytes()
		if err == nil {
			frame, err = change.Apply(frame)
		}
		if err == nil {
			_, err = file.Write(frame)
		}
		if err != nil {
			return nil, err
		}
		changed.Samples[i] = mp4file.Sample{From: file, Offset: offset, Size: uint32(len(frame)), At: sample.At, Key: sample.Key}
		offset += int64(len(frame))
	}
	return &changed, nil
}

// writeMovie writes tracks to a scratch file, and returns its name.
func (j *Job) writeMovie(quickTime bool, tracks ...*mp4file.Track) (string, error) {
	content, err := mp4file.Content(quickTime, tracks...)
	if err != nil {
		return "", err
	}
	name := j.scratch().newName("mp4")
	file, err := j.scratch().open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return "", err
	}
	// Hiding the file's own ReadFrom has samples gathered into large writes.
	buffered := bufio.NewWriterSize(struct{ io.Writer }{file}, 1<<20)
	_, err = j.Workspace.Copy(buffered, content)
	return name, cmp.Or(err, buffered.Flush(), file.Close())
}

// worthEncoding reports whether an encode of the whole may succeed where a splice has failed.
func worthEncoding(ctx context.Context, err error) bool {
	said, isSentence := errors.AsType[locales.Text](err)
	return err != nil && ctx.Err() == nil && (!isSentence || slices.ContainsFunc(programFailures, func(id string) bool { return said.Is(locales.New(id)) }))
}
