package speech

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remora/internal/chat"
	"remora/internal/localmodel"
	"remora/internal/programs"
	"remora/internal/sandbox"
	"remora/media"
	"remora/runtime/model"
	"remora/test/kit/clips"
	"remora/test/kit/providertest"
	"remora/test/kit/rig"
	"remora/test/kit/samples"
)

func TestTheRealModels(t *testing.T) {
	t.Parallel()
	b := installed(t)
	// Each phrase begins at a known time, the last after a long silence.
	starts := map[string]float64{"Good morning, everyone.": 0.5, "This table is made of wood.": 3.7, "Thank you for listening.": 36}
	talk := make([]int16, 39*rate)
	for phrase, start := range starts {
		said := samplesOf(t, rig.Made(t, b.Rig, "speak", `{"text":"`+phrase+`"}`))
		copy(talk[int(start*rate):], said[int(bursts(said, 1)[0][0]*rate):])
	}
	raw, _ := binary.Append(nil, binary.LittleEndian, talk)
	b.Write("talk.raw", string(raw))
	clips.Make(t, b.Path("talk.mp4"), "-f lavfi -i color=s=192x108:r=20:d=39 -f s16le -ar 16000 -i "+b.Path("talk.raw")+" -preset ultrafast")
	frames := clips.Frames(t, rig.Made(t, b.Rig, "media_edit", `{"input":"talk.mp4","operation":"captions","font_size":20}`), 39*20)
	for phrase, start := range starts {
		before, _ := coloured(frames[int((start-0.15)*20)])
		if after, _ := coloured(frames[int((start+0.15)*20)]); !before.Empty() || after.Empty() {
			t.Errorf("%q does not appear within 150 ms of %v", phrase, start)
		}
	}
	if text := strings.ToLower(rig.Expect(t, b.Rig, "transcribe", `{"path":"talk.mp4"}`, false, "morning", "listening")); len(strings.Fields(text)) > 15 {
		t.Errorf("the silence bred words: %q", text)
	}

	b.Say("/voice")
	b.Await("by voice as well")
	b.Say("", b.Attach("note.oga", chat.Voice, []byte(b.Read("voice.ogg"))))
	b.Await("re: ")
	if reply := b.AwaitFile().Files[0]; reply.Kind != chat.Voice || reply.Duration.Seconds() < 1 {
		t.Errorf("the answer is %+v", reply)
	}

	clips.Make(t, b.Path("hiss.wav"), "-f lavfi -i anoisesrc=d=2:a=0.1:seed=1")
	clips.Make(t, b.Path("mute.mp4"), "-f lavfi -i color=s=64x64:d=1")
	rig.Expect(t, b.Rig, "transcribe", `{"path":"hiss.wav"}`, true, "I heard no speech in hiss.wav.")
	rig.Expect(t, b.Rig, "media_edit", `{"input":"mute.mp4","operation":"captions"}`, true, "mute.mp4 has no sound.")
	// Read in one breath, these numbers would take more memory than a voice may have.
	rig.Made(t, b.Rig, "speak", `{"text":"777777777 777777777 777777777","output":"numbers.wav"}`)
	rig.Expect(t, b.Rig, "speak", `{"text":"こんにちは"}`, true, "I have no voice for Japanese.")
}

func TestARealVoiceKeepsEveryWordAndLosesItsSilence(t *testing.T) {
	t.Parallel()
	clip := samples.Read(t, "files/video/speech-with-pauses.mp4")
	b := installed(t)
	b.Write("a.mp4", string(clip))
	cut := rig.Made(t, b.Rig, "media_edit", `{"input":"a.mp4","operation":"cut_silences"}`)
	words := func(path string) []string {
		text := rig.Expect(t, b.Rig, "transcribe", `{"path":"`+path+`"}`, false)
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isLetterOrDigit(r) })
	}
	before, after := words("a.mp4"), words(filepath.Base(cut))
	if !slices.Equal(before, after) || !slices.Equal(after[len(after)-2:], []string{"banana", "banana"}) || len(samplesOf(t, cut)) > 19*rate {
		t.Errorf("%q became %q, in %d s", before, after, len(samplesOf(t, cut))/rate)
	}
}

// withPython returns a folder that has the real environment and no weights.
func withPython(t *testing.T) (folder, usual string) {
	installed(t)
	folder, usual = t.TempDir(), programs.Venvs("models")[1]
	if err := os.Symlink(filepath.Join(usual, "python-speech"), filepath.Join(folder, "python-speech")); err != nil {
		t.Fatal(err)
	}
	return folder, usual
}

func TestOneTapInstallsAVoiceAndMendsOneThatIsCutShort(t *testing.T) {
	folder, usual := withPython(t)
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Repo-Commit", strings.Repeat("a", 40))
		w.Header().Set("ETag", `"`+filepath.Ext(r.URL.Path)[1:]+`"`)
		http.ServeFile(w, r, filepath.Join(usual, usualVoices[0], strings.TrimPrefix(r.URL.Path, "/rhasspy/piper-voices/resolve/main/")))
	}))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	b := newBot(t, folder, Settings{}, nil)
	rig.Expect(t, b.Rig, "install_models", `{"models":["speech"]}`, true, "owner's tap")
	speak := rig.Calls(rig.Call("speak", `{"text":"Hello."}`))
	b.Model.Script(speak, rig.Says("NO_REPLY"), speak, rig.Says("There."))
	b.Say("say hello")
	b.Tap(b.Await("one download of about 64 MB"), "Install (64 MB)")
	if file := b.AwaitFile().Files[0]; file.Kind != chat.Voice {
		t.Errorf("got %+v", file)
	}
	weights, _ := filepath.Glob(filepath.Join(folder, usualVoices[0], "*/*/*/*/*.onnx"))
	if err := os.Truncate(weights[0], 1000); err != nil {
		t.Fatal(err)
	}
	rig.Expect(t, newBot(t, folder, Settings{}, nil).Rig, "speak", `{"text":"Hello."}`, true, "only partly downloaded")
}

func TestAFailedDownloadIsOneSentence(t *testing.T) {
	folder, _ := withPython(t)
	hub := httptest.NewServer(http.NotFoundHandler())
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	b := newBot(t, folder, Settings{}, nil)
	b.Model.Script(rig.Calls(rig.Call("speak", `{"text":"Hello."}`)), rig.Says("NO_REPLY"))
	b.Say("say hello")
	b.Tap(b.Await("one download"), "Install (64 MB)")
	if said := b.Await("I could not download").Text; strings.Contains(said, "Error") {
		t.Error(said)
	}
	rig.Expect(t, b.Rig, "speak", `{"text":"Hello."}`, true, "not installed yet")
}

func TestAFolderWithNoModelIsNamed(t *testing.T) {
	t.Parallel()
	folder, _ := withPython(t)
	own := t.TempDir()
	if err := os.WriteFile(filepath.Join(own, "model.bin"), []byte("half"), 0o644); err != nil {
		t.Fatal(err)
	}
	b := newBot(t, folder, Settings{Whisper: own}, nil)
	clips.Make(t, b.Path("a.wav"), "-f lavfi -i sine=d=1")
	rig.Expect(t, b.Rig, "transcribe", `{"path":"a.wav"}`, true, "could not load speech recognition", own)
}

func TestTheDefaultModelFollowsTheMemory(t *testing.T) {
	t.Parallel()
	for megabytes, want := range map[int64]string{200: "too little memory", 300: "whisper-tiny", 768: "whisper-base", 2000: "whisper-small"} {
		library := localmodel.New(localmodel.Settings{Folder: t.TempDir()}, sandbox.New(sandbox.Options{SharedMemory: megabytes << 20}))
		m, err := addWhisper(library, "", megabytes<<20)
		if err != nil || m.Name != want && !strings.Contains(localmodel.Check(m).Error(), want) {
			t.Errorf("with %d MB: %s, %v", megabytes, m.Name, err)
		}
	}
}

func TestAServerThatOnlyChatsLeadsToLocalSpeech(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	providers := providertest.New(t).Providers()
	providers = slices.DeleteFunc(providers, func(p model.Provider) bool { return p.Name != "compatible" })
	providers[0].URL, providers[0].MediaAt = server.URL, nil
	b := newBot(t, t.TempDir(), Settings{}, providers)
	clips.Make(t, b.Path("a.ogg"), "-f lavfi -i sine=d=1 -c:a libopus")
	b.Say("", b.Attach("note.oga", chat.Voice, []byte(b.Read("a.ogg"))))
	if offer := b.AwaitButton("Install (455 MB)"); strings.Contains(offer.Text, "404") {
		t.Error(offer.Text)
	}
}

func TestProvidersGiveCaptionsTimesAndAVoice(t *testing.T) {
	t.Parallel()
	p := providertest.New(t)
	for name, want := range map[string]string{"openai/a/m": "0:01-0:02 morning", "openai/gpt-transcribe": "estimated"} {
		b := newBot(t, t.TempDir(), Settings{Models: []string{name}, VoiceModels: []string{"openai/a/m"}}, p.Providers())
		clips.Make(t, b.Path("a.wav"), "-f lavfi -i sine=d=2")
		rig.Expect(t, b.Rig, "transcribe", `{"path":"a.wav","words":true}`, false, want)
		if made := b.Read(filepath.Base(rig.Made(t, b.Rig, "speak", `{"text":"こんにちは"}`))); !bytes.Contains([]byte(made), []byte("OpusHead")) {
			t.Error("the voice message is not Opus")
		}
	}
}

func TestWordsStayOutOfThePauses(t *testing.T) {
	t.Parallel()
	all := windows([]stretch{{1, 2}, {40, 41}, {50, 77}}, 80)
	got := all[0].place([]media.Word{word(" one", 0, 1.2), word(" two", 1.2, 2.9), word("!", 2.9, 2.9)})
	if len(all) != 2 || len(got) != 2 || got[0].Start != 1 || got[1] != word(" two!", 40, 41) || got[0].End != 2 {
		t.Errorf("%v in %d windows", got, len(all))
	}
}

func TestWindowsAreEvenAndHoldAllOfTheVoice(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var voiced, held []stretch
		at := 0.0
		for range 10 + random.IntN(60) {
			from := at + 0.1 + 2*random.Float64()
			at = from + 0.2 + 3*random.Float64()
			voiced = append(voiced, stretch{from, at})
		}
		all := windows(voiced, at)
		for _, w := range all {
			seconds := 0.0
			for _, part := range w.heard {
				seconds += part[1] - part[0]
			}
			if held = append(held, w.voiced...); seconds > longestWindow || len(all) <= 3 && seconds < 8 {
				t.Fatalf("one of %d windows has %.1f s", len(all), seconds)
			}
		}
		if !slices.Equal(held, voiced) || len(all) != len(fillWindows(voiced, at, longestWindow)) {
			t.Fatalf("%d windows hold %v of %v", len(all), held, voiced)
		}
	}
}

func TestADoubtfulReadingIsMadeAgain(t *testing.T) {
	t.Parallel()
	installed(t)
	python := filepath.Join(programs.Venvs("models")[1], "python-speech/bin/python")
	if said, err := exec.CommandContext(t.Context(), python, "-B", "testdata/readings.py", "hear.py").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, said)
	}
}

func TestWhatIsReadAloud(t *testing.T) {
	t.Parallel()
	if got := speakable("# News\n- **One** [link](https://example.com) 🎉\n- 2 \\* 3 https://example.com\n```\nrm\n```"); got != "News.\nOne link.\n2 * 3." {
		t.Errorf("%q", got)
	}
	for text, want := range map[string]string{
		"Hi": "en", "Done, the file is on its way.": "en", "Привет": "ru", "سلام، خوبی؟": "fa", "你好": "zh", "¿Qué tal?": "es",
		"Mañana lloverá en el norte del país durante toda la tarde.": "es",
	} {
		if got := languageOf(text, "en"); got != want {
			t.Errorf("%q is taken for %s", text, got)
		}
	}
}

func TestAShortReplyKeepsTheChatsLanguage(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ text, usual, want string }{
		{"Hello Sara! That's a good price: $19.99. See.", "en", "en"},
		{"A kilometre is about 0.62 miles.", "en", "en"},
		{"No problem, just let me know.", "", "en"},
		{"I sent an email to Daniel.", "en", "en"},
		{"Rust 2.0 released. Google announces Gemini Ultra. Nvidia acquires Arm. Linux kernel gains async IO.", "fa", "en"},
		{"Paris is the capital of France.", "es", "en"},
		{"Claro, te aviso a las cinco.", "en", "es"},
		{"Das Wetter ist morgen sehr schön.", "en", "de"},
		{"Va bene, grazie.", "it", "it"},
		{"Конечно, я поставил таймер на десять минут.", "en", "ru"},
		{"Дякую, завтра буде дощ цілий день.", "uk", "uk"},
		{"مرحبا، كيف حالك اليوم يا صديقي؟", "en", "ar"},
		{"فایل quarterly presentation آماده است.", "fa", "fa"},
		{"已把 quarterly report 发给你了。", "zh", "zh"},
		{"The Chinese for thank you is 谢谢.", "en", "en"},
	} {
		if got := languageOf(c.text, c.usual); got != c.want {
			t.Errorf("%q in a chat in %q is taken for %s", c.text, c.usual, got)
		}
	}
}

func TestAPriceIsOneWord(t *testing.T) {
	t.Parallel()
	got := whole([]media.Word{word(" $19", 0, 1), word(".99", 1, 2), word(" well", 2, 3), word("-known", 3, 4), word(",你", 4, 5)})
	if want := []media.Word{word(" $19.99", 0, 2), word(" well-known", 2, 4), word(",你", 4, 5)}; !slices.Equal(got, want) {
		t.Errorf("%v", got)
	}
}

func TestALanguageIsNamedInTheChatsOwn(t *testing.T) {
	t.Parallel()
	for in, want := range map[string]string{"": "Italian", "es": "italiano", "fa": "ایتالیایی", "ru": "итальянский", "zh": "意大利语"} {
		if got := languageName("it", in); got != want {
			t.Errorf("in %q it is %s", in, got)
		}
	}
}
