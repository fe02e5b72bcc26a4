package media

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"os"
	"slices"
	"strconv"

	"remora/locales"
)

// Sheet asks for a picture of a clip's frames. Zero values have defaults.
type Sheet struct {
	// Start and End are in seconds.
	Start, End float64
	// Frames is the most to show. There may be fewer, so that their times are round.
	Frames, Columns int
	// Width is the sheet's, in pixels.
	Width int
}

const sheetGap = 4

// times returns the moments to show, and the time between them.
func (s Sheet) times(fps float64) (times []float64, step float64) {
	least := max((s.End-s.Start)/float64(s.Frames), 1/cmp.Or(fps, 30))
	step = math.Ceil(least - slack)
	for _, round := range []float64{0.5, 0.25, 0.2, 0.1} {
		if round >= least-slack {
			step = round
		}
	}
	for at := s.Start; len(times) < s.Frames && (at < s.End-slack || len(times) == 0); at += step {
		times = append(times, at)
	}
	return times, step
}

// ContactSheet returns one JPEG of a clip's frames in rows, each marked with its time.
func (j *Job) ContactSheet(ctx context.Context, in File, s Sheet) (File, error) {
	if !in.moving() {
		return File{}, cmp.Or(in.Check(), error(locales.New("media.no_picture").File("Name", in.Name)))
	}
	in, err := j.decodable(ctx, in)
	if err != nil {
		return File{}, err
	}
	s.End, s.Frames, s.Width = cmp.Or(s.End, in.Duration), cmp.Or(s.Frames, 12), cmp.Or(s.Width, 1536)
	times, step := s.times(in.FPS)
	// By default the sheet is a little wider than it is tall.
	columns := min(len(times), cmp.Or(s.Columns, pixels(math.Sqrt(1.6*float64(len(times)*in.Height)/float64(in.Width))+0.3)))
	// The rows are evened, so that the last is not left nearly empty.
	rows := (len(times) + columns - 1) / columns
	columns = (len(times) + rows - 1) / rows
	c := newCanvas(in.Info)
	c.shrink(min(float64((s.Width+sheetGap)/columns-sheetGap)/float64(c.width), float64(s.Width)/float64(c.height)))
	names, err := j.grabFrames(ctx, in, c, times, step)
	if err != nil {
		return File{}, err
	}
	g := &graph{}
	var cells []layer
	for i, name := range names {
		// The picture may end before the sound.
		if _, err := os.Lstat(j.scratch().path(name)); err != nil {
			continue
		}
		stamp := label{text: Clock(times[i]), size: max(13, float64(columns*c.width)/34), edge: 0.1, room: image.Pt(c.width, c.height), ink: white, align: alignments["bottomleft"]}
		frame := g.start("jpegload filename=%s", name).sized(c.width, c.height)
		cells = append(cells, frame.place(stamp.draw(g), stamp.align, sheetGap))
	}
	if len(cells) == 0 {
		return File{}, in.damaged()
	}
	sheet, name := grid(cells, min(columns, len(cells)), sheetGap), j.scratch().newName("jpg")
	sheet.saveJPEG(name, previewQuality)
	if _, err := j.render(ctx, g, command{about: in, memory: pictureMemory(sheet.width * sheet.height)}); err != nil {
		return File{}, err
	}
	return j.made(name, in.Name, Info{Kind: Image, Format: "jpg", Width: sheet.width, Height: sheet.height, demuxer: "image2"})
}

// grabFrames saves the frames at times a step apart as JPEGs, and returns their names.
// Close ones come from one pass, and distant ones from a seek each.
func (j *Job) grabFrames(ctx context.Context, in File, c canvas, times []float64, step float64) (names []string, err error) {
	pattern := "%d-" + j.scratch().newName("jpg")
	for i := range times {
		names = append(names, fmt.Sprintf(pattern, i+1))
	}
	encoder := append(c.stillArgs(in.Info, "jpg", usualQuality), "-map_metadata", "-1", "-f", "image2")
	// A frame that no other depends on is skipped, where the one before it would get the same time.
	var quick []string
	if in.Kind == Video && in.FPS >= 20 && step >= 1 {
		quick = []string{"-skip_frame", "noref", "-skip_loop_filter", "all"}
	}
	// An animation's frame may last for seconds, and a seek would pass it.
	if in.Kind == Animation || step <= 2 {
		start, seek := times[0], []string{"-ss", number(times[0])}
		if in.Kind == Video {
			start = 0
		} else {
			seek = nil
		}
		pick := fmt.Sprintf("tpad=stop_mode=clone:stop_duration=%s,setpts=PTS-%s/TB,fps=1/%s:start_time=0:round=up,", number(step), number(start+slack), number(step))
		args := slices.Concat(quick, seek, in.input(), []string{"-map", "0:V:0", "-vf", pick + chain(c.filters), "-frames:v", strconv.Itoa(len(times))}, encoder)
		_, err = j.ffmpeg(ctx, command{args: append(args, pattern), about: in, memory: pictureMemory(2 * c.peak)}, 0)
		return names, err
	}
	// Each input has a decoder of its own, which holds several frames.
	together := max(1, min(6, 7_000_000/c.peak))
	for first := 0; first < len(times) && err == nil; first += together {
		var inputs, outputs []string
		for i, at := range times[first:min(first+together, len(times))] {
			inputs = slices.Concat(inputs, quick, []string{"-threads", "2", "-ss", number(at), "-t", number(step)}, in.input())
			outputs = slices.Concat(outputs, []string{"-map", strconv.Itoa(i) + ":V:0", "-vf", chain(c.filters), "-frames:v", "1"}, encoder, []string{"-update", "1", names[first+i]})
		}
		_, err = j.ffmpeg(ctx, command{args: append(inputs, outputs...), about: in, memory: pictureMemory(2 * together * c.peak)}, 0)
	}
	return names, err
}

// Tiles returns a picture for a model, as JPEGs with no side longer than side: one, or for a
// picture too tall to read at that size, its parts from the top, which overlap a little.
func (j *Job) Tiles(ctx context.Context, in File, side int) ([]File, error) {
	const mostTiles, readableWidth, tallFrom = 8, 900, 2.5
	if in.Kind != Image || in.Height <= side*5/4 || float64(in.Height) < tallFrom*float64(in.Width) {
		preview, err := j.preview(ctx, in, side, modelQuality)
		return []File{preview}, err
	}
	overlap := side / 24
	p := newPicturePlan(in)
	p.shrink(min(readableWidth/float64(in.Width), float64(mostTiles*(side-overlap)+overlap)/float64(in.Height)))
	g := &graph{}
	frames, err := j.addPlan(ctx, g, p)
	if err != nil {
		return nil, err
	}
	count := max(1, (p.height-overlap+side-overlap-1)/(side-overlap))
	height := (p.height + (count-1)*overlap + count - 1) / count
	var names []string
	for i := range count {
		top := min(i*(height-overlap), p.height-height)
		names = append(names, j.scratch().newName("jpg"))
		frames[0].hold().crop(image.Rect(0, top, p.width, top+height)).saveJPEG(names[i], previewQuality)
	}
	_, err = j.render(ctx, g, p.cost())
	tiles := make([]File, count)
	for i := 0; i < count && err == nil; i++ {
		tiles[i], err = j.made(names[i], in.Name, Info{Kind: Image, Format: "jpg", Width: p.width, Height: height, demuxer: "image2"})
	}
	return tiles, err
}
