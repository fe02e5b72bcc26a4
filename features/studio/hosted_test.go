package studio

import (
	"bytes"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remora/internal/chat"
	"remora/internal/hosted"
	"remora/test/kit/clips"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
)

func wantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestEveryPainterGivesAPictureAndIsNamed(t *testing.T) {
	needs.Programs(t, "ffmpeg")
	names := []string{hosted.Gemini, hosted.OpenAI, hosted.Compatible, hosted.Pollinations}
	r := newProviders(t).rig(false, names...)
	for _, name := range names {
		out := r.Tool("generate_image", `{"prompt":"A ../red/ fox?","model":"`+name+`"}`)
		wantText(t, out.Text, "generated/a-red-fox.jpg", name+"/a/m")
	}
	wantCorners(t, decode(t, made(t, r, "generate_image", `{"prompt":"x","width":40,"height":40,"output":"a.png"}`)), image.Pt(40, 40), red, green, blue, white)
}

func TestAnEditGoesUprightToAProviderThatCanAndAnErrorIsNotSwapped(t *testing.T) {
	needs.Programs(t, "ffmpeg")
	p := newProviders(t)
	r := p.rig(false, hosted.Gemini, hosted.OpenAI)
	r.Write("photo.jpg", quadrants(6))
	r.Write("mask.jpg", quadrants(1))
	wantText(t, r.Tool("generate_image", `{"prompt":"x","image":"photo.jpg","mask":"mask.jpg"}`).Text, "openai/a/m")
	for _, name := range []string{"image.png", "mask.png"} {
		if sent, _, err := image.DecodeConfig(bytes.NewReader(p.uploads[name])); err != nil || sent.Width != 32 || sent.Height != 64 {
			t.Errorf("%s was sent as %+v (%v)", name, sent, err)
		}
	}
	out := r.Tool("generate_image", `{"prompt":"forbidden"}`)
	wantText(t, out.Text, "gemini/a/m failed", "refused for [secret]")
	if !out.Failed || len(p.charges()) != 2 {
		t.Errorf("the requests were %q", p.charges())
	}
	wantText(t, p.rig(false).Tool("generate_image", `{"prompt":"x"}`).Text, "GEMINI_API_KEY")
}

func TestEveryFilmerDeliversOrSaysWhyNot(t *testing.T) {
	for _, name := range []string{hosted.Gemini, hosted.Fal, hosted.Replicate, hosted.Compatible} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProviders(t).withVideo()
			r := p.rig(true, name)
			if got, _ := os.ReadFile(made(t, r, "generate_video", `{"prompt":"waves","duration":4,"aspect_ratio":"9:16"}`)); !bytes.Equal(got, p.video) {
				t.Error("the video is not the provider's")
			}
			if paid := p.charges(); len(paid) != 1 || !strings.Contains(paid[0], "9:16") && !strings.Contains(paid[0], "720x1280") {
				t.Errorf("the requests were %q", paid)
			}
			p.locked(func() { p.failing = true })
			wantText(t, r.Tool("generate_video", `{"prompt":"waves"}`).Text, "out of film")
		})
	}
}

func TestAPendingVideoSurvivesARestartAndIsSubmittedOnce(t *testing.T) {
	p := newProviders(t).withVideo()
	p.holding = true
	r := p.rig(true, hosted.Fal)
	r.Model.Script(rig.Calls(rig.Call("generate_video", `{"prompt":"waves","wait":false}`)))
	r.Say("/mode ask")
	r.Say("film waves")
	r.Tap(r.AwaitButton("Approve"), "Approve")
	r.Await("re: Pending as")
	r.Restart()
	r.Say("hello")
	r.Await("re: hello")
	p.locked(func() { p.holding = false })
	if got := r.AwaitFile(); got.Files[0].Kind == chat.Document || len(p.charges()) != 1 {
		t.Errorf("got %+v after %q", got.Files, p.charges())
	}
}

func TestStoppingAVideoCancelsItsJob(t *testing.T) {
	needs.Programs(t, "ffmpeg")
	for name, wait := range map[string]string{hosted.Gemini: "true", hosted.Replicate: "true", hosted.Fal: "false"} {
		p := newProviders(t)
		p.holding = true
		r := p.rig(true, name)
		r.Model.Script(rig.Calls(rig.Call("generate_video", `{"prompt":"waves","wait":`+wait+`}`)))
		r.Say("film waves")
		r.Tap(r.AwaitButton("Approve"), "Approve")
		card := r.AwaitMatch("the video's card", func(m rig.Message) bool {
			_, stoppable := m.Button("Stop")
			return stoppable && len(m.Steps) > 0 && strings.Contains(m.Steps[0].Result, name+"/a/m") && m.Steps[0].State == chat.StepRunning
		})
		r.Tap(card, "Stop")
		select {
		case <-p.cancelled:
		case <-time.After(time.Minute):
			t.Errorf("%s was left at work", name)
		}
	}
}

func TestReportedTokensAreCountedAndASquareIsCropped(t *testing.T) {
	p := newProviders(t).withVideo()
	r := p.rig(true, hosted.Gemini)
	out := r.Tool("generate_video", `{"prompt":"waves","aspect_ratio":"1:1"}`)
	if out.Failed || out.Usage.Tokens() != 10 {
		t.Fatalf("the video gave %+v", out.Result)
	}
	if size := clips.Frames(t, r.Path(out.Files[0].Path), 1)[0].Bounds().Size(); size != image.Pt(36, 36) {
		t.Errorf("a square video is %v", size)
	}
	r = p.rig(false, hosted.OpenAI)
	r.Write("keep", "")
	clips.Make(t, r.Path("a.ogg"), "-f lavfi -i sine=d=1 -c:a libopus")
	if out := r.Tool("transcribe", `{"path":"a.ogg"}`); out.Usage.Tokens() != 10 {
		t.Errorf("the speech gave %+v", out.Result)
	}
}

func TestWithNoFilmerStillsMoveAndTheCaptionSaysSo(t *testing.T) {
	needs.Programs(t, "ffmpeg")
	r := newProviders(t).rig(false, hosted.OpenAI)
	out := r.Tool("generate_video", `{"prompt":"waves","duration":1,"aspect_ratio":"1:1"}`)
	if out.Failed {
		t.Fatal(out.Text)
	}
	wantText(t, out.Files[0].Caption, "still pictures")
	path := r.Path(out.Files[0].Path)
	if facts := clips.Probe(t, path); facts.Duration < 0.95 || facts.Duration > 1.05 {
		t.Errorf("it lasts %v s", facts.Duration)
	}
	// The line between red and green starts right of the middle, and the pan carries it left.
	frames := clips.Frames(t, path, 8)
	if first, later := clips.At(frames[0], 0.51, 0.2), clips.At(frames[7], 0.51, 0.2); first.R <= later.R+50 {
		t.Errorf("nothing moved: %v, then %v", first, later)
	}
}

func TestAVoiceNoteBecomesTheMessage(t *testing.T) {
	note, _ := os.ReadFile(clips.Make(t, filepath.Join(t.TempDir(), "a.ogg"), "-f lavfi -i sine=d=1 -c:a libopus"))
	p := newProviders(t)
	for _, name := range []string{hosted.Gemini, hosted.Compatible} {
		r := p.rig(false, name)
		r.Say("", r.Attach("file_7.oga", chat.Voice, note))
		if got := r.Await("re: ").Text; got != "re: Good morning" {
			t.Errorf("%s: %q", name, got)
		}
	}
	r := p.rig(false)
	r.Say("", r.Attach("file_7.oga", chat.Voice, note))
	r.Await("cannot listen to recordings")
}

func TestSubtitlesAreTranscribedThenBurntIn(t *testing.T) {
	p := newProviders(t)
	for _, name := range []string{hosted.Gemini, hosted.OpenAI} {
		r := p.rig(false, name)
		r.Write("keep", "")
		clips.Make(t, r.Path("a.mp4"), "-f lavfi -i color=s=160x90:r=2:d=2 -f lavfi -i sine=d=2 -pix_fmt yuv420p")
		got, _ := os.ReadFile(made(t, r, "transcribe", `{"path":"a.mp4","srt":true}`))
		if want := "1\n00:00:00,000 --> 00:00:01,000\nGood\n\n2\n00:00:01,000 --> 00:00:02,000\nmorning\n\n"; string(got) != want {
			t.Errorf("%s: %q", name, got)
		}
		if name == hosted.Gemini {
			continue
		}
		frame, lit := clips.Frames(t, made(t, r, "media_subtitles", `{"input":"a.mp4","srt":"auto"}`), 1)[0], 0
		for i := range 160 * 45 {
			if clips.At(frame, float64(i%160)/160, 0.5+float64(i/160)/90).R > 128 {
				lit++
			}
		}
		if lit < 5 {
			t.Error("no subtitle shows")
		}
	}
}

func TestLongSpeechAndHugeSubtitlesAreRefusedUnpaid(t *testing.T) {
	p := newProviders(t)
	r := p.rig(false, hosted.OpenAI)
	clips.Make(t, r.Path("long.flac"), "-f lavfi -i anullsrc=r=100:cl=mono -t 7201")
	clips.Make(t, r.Path("a.mp4"), "-f lavfi -i color=s=160x90:r=2:d=2 -pix_fmt yuv420p")
	r.Write("huge.srt", "1\n00:00:00,000 --> 00:00:01,000\n"+strings.Repeat("a", 4<<20))
	for want, out := range map[string]string{
		"longer than 2:00:00": r.Tool("transcribe", `{"path":"long.flac"}`).Text,
		"at most 4 MB":        r.Tool("media_subtitles", `{"input":"a.mp4","srt":"huge.srt"}`).Text,
	} {
		if !strings.Contains(out, want) {
			t.Errorf("want %q: %s", want, out)
		}
	}
	if paid := p.charges(); len(paid) > 0 {
		t.Errorf("paid for %v", paid)
	}
}

func TestViewImageTakesAPathOrAnAllowedURL(t *testing.T) {
	needs.Programs(t, "ffmpeg")
	p := newProviders(t)
	r := p.rig(false)
	r.Write("a.jpg", quadrants(6))
	wantText(t, r.Tool("view_image", `{"path":"a.jpg","question":"who?"}`).Text, "32x64", "image/jpeg of 100 bytes, asked who?")
	if out := r.Tool("view_image", `{"path":"`+p.files.URL+`/a.jpg"}`); !out.Outside || !strings.Contains(out.Text, "64x32") {
		t.Errorf("got %+v", out.Result)
	}
	if out := r.Tool("view_image", `{"path":"`+p.URL+`/pollinations/prompt/x"}`); !out.Failed {
		t.Errorf("a private address that is not listed gave %s", out.Text)
	}
}
