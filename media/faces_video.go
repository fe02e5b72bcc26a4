package media

import (
	"context"
	"io"
	"mime/multipart"
	"os"
	"regexp"
	"slices"

	"remora/locales"
)

// A frame that differs from the one before by jolt may begin a new take, and by newScene it does.
const jolt, newScene = 0.03, 0.25

// look is what was seen in one frame.
type look struct {
	// at is in seconds, and change is how abruptly the frame differs from the one before, from 0 to 1.
	at, change float64
	faces      []Face
}

// watching is how a clip is searched for faces.
type watching struct {
	// A frame is looked at every so many seconds and at each jolt, with no side longer than side.
	every float64
	side  int
	// closelyEvery, unless it is zero, is the seconds between close looks. A new scene also gets one.
	closelyEvery float64
	// rough spares the decoder from smoothing the edges of its blocks, which a small copy hardly shows.
	rough bool
	// keyframes, if set, are the parts of the input whose keyframes are looked at, at the input's times.
	keyframes spans
}

// planUpTo plans the picture that the last step's operation is given.
func planUpTo(in File, steps []Step) (*plan, error) {
	last := steps[len(steps)-1]
	first := last.shaping()
	first.Operation, first.measuring = last.Operation, true
	steps = append(slices.Clone(steps[:len(steps)-1]), first)
	// A face that has been blurred is still the one to frame.
	for i := range steps {
		if steps[i].Operation == "blur_faces" {
			steps[i].looks = nil
		}
	}
	return planEdit(in, steps, "")
}

// watch finds the faces in a plan's picture, or in some parts of it. The frames wait on disk in between,
// since a decoder that held its memory while the model waited for some could wait for ever.
func (j *Job) watch(ctx context.Context, p *plan, how watching, parts ...span) (looks []look, err error) {
	if err := j.canSee(); err != nil {
		return nil, err
	}
	// This comes before the encode, so its progress is named lest it seem to start over.
	if report := j.Progress; report != nil {
		j.Progress = func(line locales.Text) { report(locales.New("faces.finding").Nest("Progress", line)) }
		defer func() { j.Progress = report }()
	}
	var frames []*multipart.Reader
	for i := range max(1, len(parts)) {
		part, start := p.clone(), 0.0
		if len(parts) > 0 {
			if part.keep(parts[i:i+1]) != nil {
				continue // it falls between two frames
			}
			start, _ = p.when(part.kept[0].from)
		}
		sampled, name, err := j.sampleFrames(ctx, part, how)
		if err != nil {
			return nil, err
		}
		file, err := j.scratch().open(name, os.O_RDONLY)
		if err != nil {
			return nil, err
		}
		defer func() { _, _ = file.Close(), os.Remove(j.scratch().path(name)) }()
		reader := multipart.NewReader(file, "ffmpeg")
		for n, l := range sampled {
			// What came before a part is not known.
			if l.at += start; n == 0 && start > 0 {
				l.change = jolt
			}
			looks, frames = append(looks, l), append(frames, reader)
		}
	}
	meter, closeAt := j.Meter(), 0.0
	for i := range looks {
		frame, err := frames[i].NextRawPart()
		if err != nil {
			return nil, err
		}
		jpeg, err := io.ReadAll(frame)
		if err != nil {
			return nil, err
		}
		l := &looks[i]
		if how.keyframes != nil && !how.keyframes.hold(l.at) {
			continue
		}
		closely := how.closelyEvery > 0 && (l.at >= closeAt || l.change >= newScene || i == len(looks)-1 || looks[i+1].change >= newScene)
		if closely {
			closeAt = l.at + how.closelyEvery
		}
		if l.faces, err = j.findFaces(ctx, jpeg, closely, p.width, p.height); err != nil {
			return nil, err
		}
		meter(float64(i+1) / float64(len(looks)))
	}
	return looks, nil
}

var sampledFrame = regexp.MustCompile(`pts:(-?\d+).*\nlavfi.scene_score=([\d.]+)`)

// sampleFrames writes small copies of some of a plan's frames to one file, and returns a look for each.
func (j *Job) sampleFrames(ctx context.Context, p *plan, how watching) (looks []look, name string, err error) {
	name, list := j.scratch().newName("mjpeg"), j.scratch().newName("txt")
	p.shrinkTo(how.side)
	p.add("settb=AVTB,select='isnan(prev_selected_t)+gte(t-prev_selected_t,%s)+gte(scene,%s)',metadata=print:key=lavfi.scene_score:file=%s", number(how.every-0.005), number(jolt), list)
	p.toneMap()
	p.flatten()
	var args []string
	start, seconds := 0.0, p.duration
	if parts := how.keyframes; parts == nil {
		args = p.window()
	} else {
		start = parts[0].from
		seconds = min(p.in.Duration, parts[len(parts)-1].to) - start
		args = []string{"-skip_frame:v", "nokey", "-ss", number(start), "-t", number(seconds)}
	}
	if how.rough {
		args = append(args, "-skip_loop_filter:v", "all")
	}
	args = append(args, p.in.input()...)
	args = append(args, "-map", "0:V:0", "-vf", chain(p.filters), "-fps_mode", "passthrough", "-enc_time_base", "1/1000000", "-pix_fmt", "yuvj420p", "-q:v", "4", "-f", "mpjpeg", name)
	if p.in.AudioCodec != "" && p.in.movie == nil {
		// In a broadcast's stream, the clock starts with the first of the tracks that are read.
		args = append(args, "-map", p.in.soundStream(0), "-c", "copy", "-f", "null", "-")
	}
	c := command{args: args, about: p.in, files: p.scripts, heavy: true, memory: 2*pictureMemory(p.peak) + p.held, estimate: p.encodeTime() / 4}
	if _, err := j.ffmpeg(ctx, c, seconds); err != nil {
		return nil, "", err
	}
	file, err := j.scratch().open(list, os.O_RDONLY)
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	listed, err := io.ReadAll(file)
	for _, m := range sampledFrame.FindAllStringSubmatch(string(listed), -1) {
		looks = append(looks, look{at: start + ratio(m[1])/1e6, change: ratio(m[2])})
	}
	return looks, name, err
}
