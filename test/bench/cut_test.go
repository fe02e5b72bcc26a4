package bench

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"remora/features/studio"
	"remora/internal/chat"
	"remora/runtime/attachments"
	"remora/runtime/engine"
	"remora/test/kit/clips"
	"remora/test/kit/consoletest"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
	"remora/test/kit/samples"
)

// phoneClip is a phone's recording, encoded at a size as one group of pictures and repeated to a length.
type phoneClip struct {
	name, sample, encoder string
	seconds               int
}

const (
	phoneH264 = " -c:v libx264 -preset veryfast -sc_threshold 0 -pix_fmt yuv420p "
	phoneHEVC = " -c:v libx265 -preset ultrafast -x265-params log-level=error:scenecut=0 -tag:v hvc1 "
)

var phoneClips = []phoneClip{
	{"H264-720p-10s", "phone-h264.mp4", "-s 1280x720 -b:v 5M" + phoneH264, 10},
	{"H264-1080p-60s", "phone-h264.mp4", "-b:v 12M" + phoneH264, 60},
	{"H264-4K-20s", "phone-h264.mp4", "-s 3840x2160 -b:v 40M" + phoneH264, 20},
	{"HEVC-720p-10s", "phone-hevc.mp4", "-s 1280x720 -b:v 4M" + phoneHEVC, 10},
	{"HEVC-1080p-60s", "phone-hevc.mp4", "-b:v 8M" + phoneHEVC, 60},
	{"HEVC-4K-20s", "phone-hevc.mp4", "-s 3840x2160 -b:v 25M" + phoneHEVC, 20},
	// smartcut encodes with the settings that x265 left in a file, here its quickest. A phone leaves none.
	{"HEVC-unsigned-60s", "phone-hevc.mp4", "-b:v 8M" + strings.Replace(phoneHEVC, "scenecut=0", "scenecut=0:info=0", 1), 60},
}

// smartcut returns the peer's program, which is installed for this alone.
func smartcut(b *testing.B) string {
	needs.Programs(b, "python3")
	home, _ := os.UserHomeDir()
	dir := filepath.Join(home, ".cache/remora/smartcut")
	program := filepath.Join(dir, "bin/smartcut")
	if _, err := os.Stat(program); err != nil {
		runPeer(b, home, "python3", "-m", "venv", dir)
		runPeer(b, home, filepath.Join(dir, "bin/pip"), "install", "smartcut==1.7")
	}
	return program
}

func runPeer(b *testing.B, dir, program string, args ...string) {
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Dir = dir
	if said, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s %q: %v\n%s", program, args, err, said)
	}
}

// cutRace is a chat that has a clip as in.mp4. The peers write in dir, beside the workspace.
type cutRace struct {
	*rig.Rig
	phoneClip
	dir string
}

// BenchmarkCut sets whole calls, with saving and the thumbnail, against smartcut and a bare copy.
func BenchmarkCut(b *testing.B) {
	for _, clip := range phoneClips {
		b.Run(clip.name, func(b *testing.B) {
			r := cutRace{rig.New(b, func(e *engine.Engine) { e.Add(studio.New(e.Sandbox, false)) }), clip, b.TempDir()}
			second := clips.Make(b, filepath.Join(r.dir, "second.mp4"), "-noautorotate -i "+samples.Path(b, "files/video/"+clip.sample)+" -an -r 30 -frames:v 30 "+clip.encoder)
			sound := fmt.Sprintf("-f lavfi -i anoisesrc=c=pink:a=0.2:d=%d:r=48000", clip.seconds)
			clips.Make(b, r.Path("in.mp4"), fmt.Sprintf("-stream_loop %d -i %s %s -ac 2 -aac_coder fast -c:v copy", clip.seconds-1, second, sound))
			clips.Make(b, r.Path("song.m4a"), "-f lavfi -i sine=d=8,tremolo -ac 2")
			// A bot that received the clip has its sandbox chosen and the clip on record.
			r.call(b, `"operation":"thumbnail"`)
			length := float64(clip.seconds)
			b.Run("one", func(b *testing.B) { r.cut(b, 0.123*length, 0.868*length) })
			b.Run("three", func(b *testing.B) {
				r.cut(b, 0.058*length, 0.273*length, 0.372*length, 0.618*length, 0.731*length, 0.942*length)
			})
			b.Run("rotate", func(b *testing.B) { r.copy(b, `"operation":"rotate"`) })
			b.Run("mute", func(b *testing.B) { r.copy(b, `"operation":"remove_audio"`) })
			b.Run("music", func(b *testing.B) { r.copy(b, `"operation":"music","audio":"song.m4a"`) })
		})
	}
}

// call edits in.mp4 and readies the result for sending. HEVC is kept, as it is on Telegram.
func (r cutRace) call(b *testing.B, args string) string {
	out := r.Tool("media_edit", `{"input":"in.mp4","codec":"keep",`+args+`}`)
	if out.Failed {
		b.Fatal(out.Text)
	}
	msg, err := r.Packer.Pack(b.Context(), r.Workspace(), attachments.PackRequest{Path: out.Files[0].Path, Limits: chat.Limits{Upload: 2e9}})
	if err != nil {
		b.Fatal(err)
	}
	attachments.Discard(msg)
	return r.Path(out.Files[0].Path)
}

// race takes turns with a peer, and returns the last result and how many times the peer's time it took.
func (r cutRace) race(b *testing.B, args string, peer func()) (path string, ratio float64) {
	var ours, theirs []time.Duration
	for range 3 {
		_ = os.Remove(path)
		theirs = append(theirs, timed(1, peer)...)
		ours = append(ours, timed(1, func() { path = r.call(b, args) })...)
	}
	report(b, percentile(ours, 50), "ms/call")
	report(b, percentile(theirs, 50), "ms/peer")
	return path, percentile(ours, 50) / percentile(theirs, 50)
}

func (r cutRace) copy(b *testing.B, args string) {
	path, ratio := r.race(b, args, func() { ffmpegIn(b, r.dir, "-i "+r.Path("in.mp4")+" -c copy out.mp4") })
	atMost(b, ratio, 6, "times-a-copy")
	_ = os.Remove(path)
}

// cut takes the starts and ends of ranges.
func (r cutRace) cut(b *testing.B, times ...float64) {
	var keep, theirs []string
	frames := 0
	for pair := range slices.Chunk(times, 2) {
		keep, theirs = append(keep, fmt.Sprintf(`"%.3f-%.3f"`, pair[0], pair[1])), append(theirs, fmt.Sprintf("%.3f,%.3f", pair[0], pair[1]))
		frames += int(math.Ceil(pair[1]*30) - math.Ceil(pair[0]*30))
	}
	peer := smartcut(b)
	path, ratio := r.race(b, `"keep":[`+strings.Join(keep, ",")+`]`, func() { runPeer(b, r.dir, peer, r.Path("in.mp4"), "out.mp4", "--keep", strings.Join(theirs, ",")) })
	defer os.Remove(path)
	atLeast(b, 1/ratio, 2, "times-as-fast-as-smartcut")
	if testing.Short() {
		return
	}
	if said := ffmpegIn(b, r.dir, "-v warning -i "+path+" -f framecrc frames"); said != "" {
		b.Errorf("ffmpeg warns: %s", said)
	}
	decoded, _ := os.ReadFile(filepath.Join(r.dir, "frames"))
	if got, sound := strings.Count(string(decoded), "\n0,"), float64(strings.Count(string(decoded), "\n1,"))*1024/48000; got != frames || math.Abs(sound*30-float64(frames)) > 1 {
		b.Errorf("%d frames with %.3f s of sound, want %d", got, sound, frames)
	}
	// Chromium has no HEVC decoder of its own.
	if strings.HasPrefix(r.name, "H264") {
		playThrough(b, path, frames)
	}
}

// playThrough has Chromium play a video to its end, fast, and count the frames that it decodes.
func playThrough(b *testing.B, path string, frames int) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/video" {
			http.ServeFile(w, request, path)
			return
		}
		fmt.Fprint(w, `<!doctype html><video id="clip" src="/video" muted width="160" onerror="document.body.append(this.error.message)"></video>`)
	}))
	b.Cleanup(server.Close)
	browser := consoletest.Browse(b, server.URL)
	browser.Run("clip.playbackRate = 2; void clip.play()")
	for second := 1; second < frames/30; second++ {
		browser.Until(fmt.Sprint("clip.currentTime >= ", second))
	}
	browser.Until(fmt.Sprint("clip.ended && !clip.error && clip.getVideoPlaybackQuality().totalVideoFrames == ", frames))
}
