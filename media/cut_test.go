package media

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remora/internal/sandbox"
	"remora/internal/workspace"
	"remora/locales"
	"remora/media/internal/bitstream"
	"remora/test/kit/clips"
)

var cutsAStream = flag.Int("cuts", 1, "random cuts of each generated stream")

// cutting is a job in a chat that plays HEVC.
type cutting struct {
	*Job
	t *testing.T
}

func newCutting(t *testing.T) cutting {
	t.Parallel()
	dir := t.TempDir()
	job := &Job{Sandbox: sandbox.New(sandbox.Options{}), Workspace: workspace.New(filepath.Join(dir, "files"), filepath.Join(dir, "private")), PlaysHEVC: true}
	t.Cleanup(job.Close)
	return cutting{job, t}
}

func (c cutting) path(name string) string { return filepath.Join(c.Workspace.Dir(), name) }

func (c cutting) open(path string) File {
	c.t.Helper()
	in, err := c.Open(c.t.Context(), filepath.Base(path))
	if err != nil {
		c.t.Fatal(err)
	}
	return in
}

func (c cutting) numbered(name string, frames int, args string) File {
	return c.open(clips.Numbered(c.t, c.path(name), frames, args))
}

func (c cutting) edit(in File, steps ...Step) File {
	c.t.Helper()
	made, err := c.Edit(c.t.Context(), in, steps, "")
	if err != nil {
		c.t.Fatalf("%+v: %v", steps, err)
	}
	return made[0]
}

const (
	x264 = "-c:v libx264 -x264-params scenecut=0:keyint=20:"
	x265 = "-c:v libx265 -preset superfast -x265-params log-level=error:scenecut=0:keyint=20:"
	// uneven drops some frames, and all of those for most of a second.
	uneven = ` -vf select=mod(n\,7)*not(between(n\,50\,75)) -fps_mode passthrough`
)

// wantCut checks that a result is exactly the kept spans of a source, and returns how many of its frames were copied.
func wantCut(t *testing.T, source, got clips.Played, kept spans) (copied int) {
	t.Helper()
	var want []clips.NumberedFrame
	var start float64
	var beeps []float64
	for _, s := range kept {
		for i, frame := range source.Frames {
			held := frame.At < s.from-0.002 && (i+1 == len(source.Frames) || source.Frames[i+1].At > min(s.from+longestWait, s.to-0.002))
			if held || frame.At > s.from-0.002 && frame.At < s.to-0.002 {
				frame.At = start + max(0, frame.At-s.from)
				want = append(want, frame)
			}
		}
		for _, at := range source.Beeps {
			if at > s.from+0.06 && at < s.to-0.06 {
				beeps = append(beeps, start+at-s.from)
			}
		}
		start += s.to - s.from
	}
	if !slices.EqualFunc(got.Frames, want, func(a, b clips.NumberedFrame) bool { return a.Number == b.Number && math.Abs(a.At-b.At) < 0.003 }) {
		t.Fatalf("kept %v:\n got %v\nwant %v", kept, got.Frames, want)
	}
	for i := range want {
		if got.Frames[i].Sum == want[i].Sum {
			copied++
		} else if math.Abs(float64(got.Frames[i].Light-want[i].Light)) > 3 {
			t.Errorf("kept %v: frame %+v, want %+v", kept, got.Frames[i], want[i])
		}
	}
	if got.Stored != len(want) {
		t.Errorf("kept %v: %d frames are stored, and %d shown", kept, got.Stored, len(want))
	}
	wantBeeps(t, got, beeps, start)
	return copied
}

// wantBeeps checks that the sound is within half a frame, and has no click.
func wantBeeps(t *testing.T, got clips.Played, beeps []float64, length float64) {
	t.Helper()
	for _, at := range beeps {
		if !slices.ContainsFunc(got.Beeps, func(heard float64) bool { return math.Abs(heard-at) < 1.0/60 }) {
			t.Errorf("no beep at %.3f among %.3f", at, got.Beeps)
		}
	}
	if math.Abs(got.Sound-length) > 1.0/30 || got.Jump > 0.06 {
		t.Errorf("%.3f s of sound, want %.3f; its largest jump is %.3f", got.Sound, length, got.Jump)
	}
}

func TestRandomCutsOfEveryKindOfStream(t *testing.T) {
	t.Parallel()
	for i, stream := range []struct {
		name, args string
		// whole means that a cut may have to encode every frame.
		whole bool
	}{
		{name: "baseline.mp4", args: x264 + "ref=1 -profile:v baseline"},
		{name: "b-frames.mov", args: x264 + "bframes=3:b-adapt=0:slices=2 -ac 2 -ar 44100"},
		{name: "open-groups.mp4", args: x264 + "bframes=3:b-adapt=0:open-gop=1", whole: true},
		{name: "uneven.mp4", args: x264 + "bframes=2" + uneven},
		{name: "edit-list.mp4", args: x264 + "bframes=3 -output_ts_offset -0.4"},
		{name: "hevc-open.mp4", args: x265 + "bframes=4:b-adapt=0:open-gop=1"},
		{name: "hevc-hdr.mov", args: x265 + "open-gop=0:radl=2:min-keyint=20:temporal-layers=1 -pix_fmt yuv420p10le -color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc" + uneven},
		{name: "nearly-square.mp4", args: x264 + "bframes=2 -vf setsar=1280/1281:max=2000"},
		{name: "matroska.mkv", args: x264 + "bframes=2 -c:a flac"},
	} {
		t.Run(stream.name, func(t *testing.T) {
			c := newCutting(t)
			in := c.numbered(stream.name, 150, stream.args)
			source, random := clips.Play(t, in.Path, true), rand.New(rand.NewPCG(18, uint64(i)))
			for range *cutsAStream {
				// One range is long enough to hold a whole group.
				from := 0.1 + random.Float64()
				chosen := []span{{from, from + 1.7}}
				for range 1 + random.IntN(3) {
					from := 4.4 * random.Float64()
					chosen = append(chosen, span{from, from + 0.1 + random.Float64()})
				}
				var step Step
				for _, s := range chosen {
					step.Keep = append(step.Keep, fmt.Sprintf("%.2f-%.2f", s.from, s.to))
				}
				asked, _ := readSpans(step.Keep, in.Duration)
				kept := merged(moved(asked, func(at float64) float64 {
					n := slices.IndexFunc(source.Frames, func(f clips.NumberedFrame) bool { return f.At > at-0.0006 })
					if n < 0 {
						return in.onFrame(at)
					} else if source.Frames[n].At > at+longestWait {
						return at
					}
					return source.Frames[n].At
				}))
				out, notes := c.edit(in, step), 1
				if slices.IsSorted(step.Keep) {
					notes = 0
				}
				if copied := wantCut(t, source, clips.Play(t, out.Path, true), kept); copied < 10 && !stream.whole || out.VideoCodec != in.VideoCodec || out.hdr() != in.hdr() || len(out.Lost()) != notes {
					t.Errorf("%v: %d frames copied into %v, with notes %v", step.Keep, copied, out.Info, out.Lost())
				}
			}
		})
	}
}

func TestACutOfACutAndItsJoinKeepEveryStreamsOwnSets(t *testing.T) {
	c := newCutting(t)
	in := c.numbered("a.mp4", 90, x264+"bframes=2")
	once := c.edit(in, Step{Remove: []string{"-0:00.3", "1.5 to 1.6"}})
	// The source's own two sets come first, and then the edges'.
	if sets := once.movie.Video.Sets; len(sets) != 4 || !slices.Equal(sets[0], in.movie.Video.Sets[0]) {
		t.Errorf("the header declares %x", sets)
	}
	other := c.numbered("b.mp4", 30, x264+"cabac=0:ref=1:bframes=0 -crf 15")
	joined, err := c.Join(t.Context(), []File{c.edit(once, Step{Start: "0.2"}), other}, "")
	if err != nil {
		t.Fatal(err)
	}
	source := clips.Play(t, in.Path, true)
	second := clips.Play(t, other.Path, true)
	for _, frame := range second.Frames {
		frame.At += 3
		source.Frames = append(source.Frames, frame)
	}
	source.Beeps = append(source.Beeps, 3+second.Beeps[1])
	if copied := wantCut(t, source, clips.Play(t, joined.Path, true), spans{{0.5, 1.5}, {1.6, 4}}); copied < 80 {
		t.Errorf("only %d frames were copied", copied)
	}
}

func TestFadesEncodeOnlyTheEndsAndTurningOnlyTheTag(t *testing.T) {
	c := newCutting(t)
	in := c.numbered("a.mp4", 90, x264+"bframes=2")
	out := c.edit(in, Step{FadeIn: 0.5, FadeOut: 0.5, Geometry: Geometry{Rotate: 90}})
	source, got := clips.Play(t, in.Path, false).Frames, clips.Play(t, out.Path, true)
	if len(got.Frames) != 90 || got.Frames[0].Light > 20 || got.Frames[89].Light > 30 || math.Abs(float64(got.Frames[7].Light)-66) > 8 || got.Beeps[0] < 0.5 {
		t.Fatalf("%+v", got)
	}
	if !slices.Equal(got.Frames[20:72], source[20:72]) {
		t.Errorf("the middle changed: %v", got.Frames)
	}
	// The first stripe of frame 21 is light, and a quarter turn takes it from the top left to the top right.
	if frame := clips.Frames(t, out.Path, 22)[21]; clips.At(frame, 0.9, 0.05).R < 180 || clips.At(frame, 0.9, 0.15).R > 60 {
		t.Error("it was not turned clockwise")
	}
}

func TestHEVCStaysOnlyWhereItPlaysOrIsAskedFor(t *testing.T) {
	in := phoneClip
	in.VideoCodec = "hevc"
	for _, c := range []struct {
		step         Step
		plays, stays bool
	}{
		{Step{Start: "1"}, true, true}, {Step{Start: "1"}, false, false}, {Step{Start: "1", Codec: "h264"}, true, false},
		{Step{Start: "1", Codec: "keep"}, false, true}, {Step{Speed: 2}, true, false}, {Step{Speed: 2, Codec: "keep"}, false, true},
	} {
		p, err := planEdit(in, []Step{c.step}, "")
		if err != nil {
			t.Fatal(err)
		}
		p.playsHEVC = c.plays
		if _, spliced := p.splices(); (spliced || slices.Contains(p.args(), "libx265")) != c.stays {
			t.Errorf("%+v: %q", c, p.args())
		}
	}
}

func TestManyRangesStayInStepThroughAWholeEncode(t *testing.T) {
	c := newCutting(t)
	in := c.numbered("a.mp4", 900, "-preset ultrafast")
	step, kept := Step{Quality: 20}, spans{}
	for n := 1; n < 890; n += 11 {
		kept = append(kept, span{float64(n) / 30, float64(n+7) / 30})
		step.Keep = append(step.Keep, fmt.Sprintf("%.3f-%.3f", float64(n)/30-0.01, float64(n+7)/30-0.01))
	}
	wantCut(t, clips.Play(t, in.Path, true), clips.Play(t, c.edit(in, step).Path, true), kept)
}

func TestRangesAsPeopleWriteThem(t *testing.T) {
	for want, steps := range map[string][]Step{
		"[{1 3} {5 10}]": {
			{Keep: []string{"0:01-0:03", "5-"}}, {Keep: []string{"۵ – end", "1s to 3s", "2-3", ""}}, {Remove: []string{"start-1", "3..5"}},
			{Start: "1", Remove: []string{"3-5"}}, {Keep: []string{"1-99"}, Remove: []string{"3—5"}},
		},
	} {
		for _, step := range steps {
			if kept, err := step.kept(10); err != nil || fmt.Sprint(kept) != want {
				t.Errorf("%+v: %v, %v", step, kept, err)
			}
		}
	}
	if p, err := planEdit(phoneClip, []Step{{Remove: []string{"2-6"}}, {Speed: 2}, {Keep: []string{"0.5-1.5"}}}, ""); err != nil || fmt.Sprint(p.kept, p.duration) != "[{1 2} {6 7}] 1" {
		t.Errorf("%+v, %v", p, err)
	}
	for text, key := range map[string]string{"5": "cut.bad_range", "a-b": "media.bad_time", "3-1": "media.empty_range", "11-12": "media.past_end", "0-10": "cut.nothing_left"} {
		if _, err := (Step{Remove: []string{text}}).kept(10); !errors.Is(err, locales.New(key)) {
			t.Errorf("%s: %v, want %s", text, err, key)
		}
	}
}

// Each join of such a file adds its encoder's padding to the sound, but not to the timestamps.
func TestSoundKeepsToItsTimestamps(t *testing.T) {
	c := newCutting(t)
	clips.Numbered(t, c.path("a.mp4"), 36, "-preset ultrafast")
	if err := os.WriteFile(c.path("list"), slices.Repeat([]byte("file a.mp4\nduration 1.2\n"), 10), 0o644); err != nil {
		t.Fatal(err)
	}
	in := c.open(clips.Make(t, c.path("joined.mp4"), "-copyts -f concat -i "+c.path("list")+" -c copy"))
	for speed, step := range map[float64]Step{1: {Volume: new(1.1)}, 1.25: {Speed: 1.25}} {
		got := clips.Play(t, c.edit(in, step).Path, true)
		if len(got.Beeps) != 30 || math.Abs(got.Beeps[29]-11.8/speed) > 1.0/30 {
			t.Errorf("%+v: beeps at %.3f", step, got.Beeps)
		}
	}
}

func TestHEVCEdgesArePaddedLikeTheirSource(t *testing.T) {
	for height, want := range map[int]string{1080: "min-cu-size=8:", 720: "min-cu-size=16:", 1088: "min-cu-size=32:"} {
		format := bitstream.Format{Look: bitstream.Look{Codec: bitstream.HEVC}, CodedWidth: 1920, CodedHeight: height}
		if got := strings.Join(edgeEncoder(format, true), " "); !strings.Contains(got, want) {
			t.Errorf("%d rows: %s", height, got)
		}
	}
}
