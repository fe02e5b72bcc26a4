package speech

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"remora/internal/chat"
	"remora/media"
	"remora/runtime/inbox"
	"remora/store"
	"remora/test/kit/clips"
	"remora/test/kit/rig"
)

// wantBursts checks how long each sound of a file lasts, and that no join clicks.
func wantBursts(t *testing.T, path string, want ...float64) {
	t.Helper()
	got := bursts(samplesOf(t, path), 0.03)
	if !slices.EqualFunc(got, want, func(s stretch, length float64) bool { return math.Abs(s[1]-s[0]-length) < 0.03 }) {
		t.Errorf("the sounds are at %v, and should last %v", got, want)
	}
}

func TestPausesAndFillersGoAndWordsStayWhole(t *testing.T) {
	t.Parallel()
	b := heard(t, "64x64", "en", "8", word(" One,", 1.01, 1.51), word(" um,", 1.8, 2.2), word(" two.", 2.5, 3.1), word(" ER", 6.03, 6.73))
	out := b.Tool("media_edit", `{"input":"a.mp4","operation":"cut_silences"}`)
	if out.Failed || !strings.Contains(out.Say, "filler words (1), from 0:08 down to 0:03") {
		t.Fatal(out.Text, out.Say)
	}
	wantBursts(t, b.Path(out.Files[0].Path), 0.5, 0.6, 0.7)
	wantBursts(t, rig.Made(t, b.Rig, "media_edit", `{"input":"a.mp4","steps":[{"operation":"fade"},{"operation":"cut_silences","start":2.4}],"format":"wav"}`), 0.6, 0.7)
	rig.Expect(t, b.Rig, "media_edit", `{"input":"a.mp4","steps":[{"operation":"reverse"},{"operation":"cut_silences"}]}`, true, "before reversing")
	rig.Expect(t, b.Rig, "media_edit", `{"input":"a.mp4","operation":"cut_silences","start":3.5,"end":5}`, true, "no speech")
}

func TestACutInsideAVoiceDoesNotClick(t *testing.T) {
	t.Parallel()
	b := heard(t, "64x64", "en", "2", word(" So", 0, 0.71), word(" um", 0.71, 1.19), word(" yes", 1.19, 2))
	samples := samplesOf(t, rig.Made(t, b.Rig, "media_edit", `{"input":"a.mp4","operation":"cut_silences"}`))
	if length := float64(len(samples)) / rate; length > 1.65 || length < 1.5 {
		t.Errorf("it lasts %.2f s", length)
	}
	// The tone itself moves by at most 1,940 a sample, and would jump by 30,000 at this join.
	for i := rate / 2; i < rate; i++ {
		if step := math.Abs(float64(samples[i]) - float64(samples[i-1])); step > 4000 {
			t.Fatalf("a step of %v at sample %d", step, i)
		}
	}
}

func TestRangesSnapToTheGapsBetweenWords(t *testing.T) {
	t.Parallel()
	b := heard(t, "64x64", "en", "4", word(" Hello.", 0.2, 0.9), word(" Ten", 1.3, 1.8), word(" dollars.", 1.9, 2.4), word(" Bye.", 2.8, 3.4))
	b.Model.Script(rig.Calls(rig.Call("transcribe", `{"path":"a.mp4"}`)), rig.Says("read"))
	b.Say("cut the part about the price")
	b.Await("read")
	if got := rig.Last(b.Model.Requests()[1]); !strings.Contains(got, "0:01.3-0:02.4 Ten dollars.\n") {
		t.Errorf("the model read %q", got)
	}
	wantBursts(t, rig.Made(t, b.Rig, "media_edit", `{"input":"a.mp4","operation":"trim","remove":["1.45-3"]}`), 0.7, 0.6)
	wantBursts(t, rig.Made(t, b.Rig, "media_edit", `{"input":"a.mp4","operation":"trim","start":1.5,"end":2.2}`), 0.3, 0.3)
	rig.Expect(t, b.Rig, "media_edit", `{"input":"a.mp4","keep":["2.6-4","0-1"]}`, false, "in the order that they have in the clip")
}

func TestCaptionsFollowTheWordsThroughACutAndKeepClearOfTheControls(t *testing.T) {
	t.Parallel()
	for language, words := range map[string][2]string{"en": {" Good", " day"}, "fa": {" صبح", " بخیر"}, "zh": {"早上", "好"}} {
		b := heard(t, "270x480", language, "2", word(words[0], 1.2, 1.5), word(words[1], 1.5, 1.8))
		frames := clips.Frames(t, rig.Made(t, b.Rig, "media_edit", `{"input":"a.mp4","operation":"captions","start":1}`), 20)
		for n, spoken := range map[int]int{3: -1, 4: 0, 9: 0, 10: 1, 15: 1} {
			yellow, white := coloured(frames[n])
			if spoken < 0 && !yellow.Union(white).Empty() {
				t.Errorf("%s: words show before they are said", language)
			}
			onTheLeft := (spoken == 0) != (language == "fa")
			if spoken >= 0 && (yellow.Empty() || white.Empty() || yellow.Min.X < white.Min.X != onTheLeft || !yellow.Union(white).In(image.Rect(35, 240, 235, 360))) {
				t.Errorf("%s, frame %d: the spoken word is at %v and the other at %v", language, n, yellow, white)
			}
		}
	}
}

func TestALaterEditNeitherCropsNorDoublesTheCaptions(t *testing.T) {
	t.Parallel()
	b := heard(t, "480x270", "en", "2", word(" Wonderful", 0.2, 0.9), word(" weather", 0.9, 1.8))
	edit := func(args string) (yellow, white image.Rectangle) {
		return coloured(clips.Frames(t, rig.Made(t, b.Rig, "media_edit", args), 11)[10])
	}
	_, _ = edit(`{"input":"a.mp4","operation":"captions","output":"b.mp4"}`)
	for _, step := range []string{`{"operation":"crop","crop":"9:16"}`, `{"operation":"flip"}`, `{"operation":"round"}`} {
		yellow, white := edit(`{"input":"a.mp4","steps":[` + step + `,{"operation":"captions"}]}`)
		for _, args := range []string{`{"input":"a.mp4","steps":[{"operation":"captions"},` + step + `]}`, `{"input":"b.mp4","steps":[` + step + `]}`} {
			// Only the latest few results are remembered.
			_, _ = edit(`{"input":"a.mp4","operation":"captions","output":"b.mp4"}`)
			if gotYellow, gotWhite := edit(args); yellow.Empty() || gotYellow != yellow || gotWhite != white {
				t.Errorf("%s has its words at %v and %v, want %v and %v", args, gotYellow, gotWhite, yellow, white)
			}
		}
	}
	if yellow, white := edit(`{"input":"b.mp4","operation":"captions","position":"top"}`); yellow.Empty() || yellow.Union(white).Max.Y > 135 {
		t.Errorf("after moving them up, there are words at %v and %v", yellow, white)
	}
	out := b.Tool("media_edit", `{"input":"b.mp4","operation":"trim","end":1}`)
	if buttons := fmt.Sprint(out.Files[0].Choices); strings.Contains(buttons, "Captions") || !strings.Contains(buttons, "Compress") {
		t.Errorf("a captioned clip has the buttons %s", buttons)
	}
	// Without its original, a clip is edited as it is.
	b.Write("a.mp4", "gone")
	rig.Expect(t, b.Rig, "media_edit", `{"input":"b.mp4","operation":"flip"}`, false, "480x270")
}

func TestCaptionsAreRedrawnFromTheFileThatWasHeard(t *testing.T) {
	t.Parallel()
	b := heard(t, "480x270", "en", "2", word(" Ramona", 0.2, 1.8))
	// Only a.mp4 has a transcript, and the bot has no model with which to hear first.mp4.
	b.Write("first.mp4", b.Read("a.mp4"))
	if err := os.Remove(b.Path("a.mp4")); err != nil {
		t.Fatal(err)
	}
	rig.Made(t, b.Rig, "media_edit", `{"input":"first.mp4","volume":0.5,"output":"a.mp4"}`)
	b.Records(func(tx *store.Tx) {
		saved, _ := transcripts.Get(tx, "a.mp4")
		saved.Stamp = b.Workspace().Stamp("a.mp4")
		transcripts.Put(tx, "a.mp4", saved)
	})
	rig.Made(t, b.Rig, "media_edit", `{"input":"a.mp4","operation":"captions","corrections":["Ramona=Jo"],"output":"b.mp4"}`)
	rig.Made(t, b.Rig, "media_edit", `{"input":"b.mp4","operation":"flip","output":"c.mp4"}`)
	short, _ := coloured(clips.Frames(t, b.Path("b.mp4"), 11)[10])
	if got, _ := coloured(clips.Frames(t, rig.Made(t, b.Rig, "media_edit", `{"input":"c.mp4","crop":"1:1"}`), 11)[10]); short.Empty() || got.Dx() > short.Dx()+2 || got.Empty() {
		t.Errorf("the corrected word was at %v, and is now at %v", short, got)
	}
}

func TestAWordIsCorrectedAndTranslatedWithNoListening(t *testing.T) {
	t.Parallel()
	b := heard(t, "64x64", "en", "2", word(" Ann,", 0.1, 0.4), word(" Anna", 0.4, 0.8), word(" loves", 0.8, 1.1), word(" Ramona.", 1.1, 1.6))
	for range 2 {
		rig.Expect(t, b.Rig, "transcribe", `{"path":"a.mp4","words":true,"corrections":["ramona=Remora","Ann=Ann Lee"]}`, false, "0:01.1-0:01.6 Remora.", "Lee,\n0:00.4-0:00.8 Anna\n")
	}
	rig.Expect(t, b.Rig, "media_edit", `{"input":"a.mp4","operation":"captions","corrections":["shark=fish"]}`, true, "shark is not in the transcript")
	b.Model.Script(rig.Says("1|Ann Lee, Anna adora Remora."), rig.Says("Sorry."))
	rig.Made(t, b.Rig, "media_edit", `{"input":"a.mp4","operation":"captions","translate":"Spanish"}`)
	if got := rig.Last(b.Model.Requests()[0]); !strings.Contains(got, "1|Ann Lee, Anna loves Remora.") {
		t.Errorf("the model was given %q", got)
	}
	rig.Expect(t, b.Rig, "media_edit", `{"input":"a.mp4","operation":"captions","translate":"Spanish"}`, true, "untranslated")
	// Another file under the same name is heard afresh.
	clips.Make(t, b.Path("b.mp4"), "-f lavfi -i color=s=64x64:d=1 -f lavfi -i sine=d=1")
	b.Write("a.mp4", b.Read("b.mp4"))
	rig.Expect(t, b.Rig, "transcribe", `{"path":"a.mp4"}`, true, "not installed")
}

func TestEachOfTheBestMomentsIsAButton(t *testing.T) {
	t.Parallel()
	b := heard(t, "64x64", "en", "4", word(" First.", 0.2, 0.9), word(" Second.", 2, 3))
	b.Model.Script(rig.Calls(rig.Call("transcribe", `{"path":"a.mp4","moments":true}`)), rig.Says("1. 0:02-0:03 | **The twist**\n9:00-9:30|Beyond\n0:00.2-0:00.9|Opening"), rig.Says("NO_REPLY"))
	b.Say("best bits?")
	offer := b.AwaitButton("2. Opening")
	for label, length := range map[string]float64{"1. The twist": 1, "2. Opening": 0.7} {
		b.Tap(offer, label)
		wantBursts(t, b.Path(b.AwaitFile().Files[0].Source), length)
	}
}

func TestButtonsGoOnlyToThoseWhoCanUseThem(t *testing.T) {
	t.Parallel()
	b := heard(t, "64x64", "en", "1", word(" Hi", 0.2, 0.5))
	clip := func(b *bot, content string) chat.Attachment { return b.Attach("talk.mp4", chat.Video, []byte(content)) }
	b.Say("", clip(b, b.Read("a.mp4")))
	b.Tap(b.AwaitButton("More"), "More")
	menu := b.AwaitButton("Cut pauses")
	if _, offered := menu.Button("Best moments"); offered {
		t.Error("a second has no best moments")
	}
	time.Sleep(inbox.DoubleClick)
	b.Tap(menu, "Cut pauses")
	b.AwaitButton("Install (455 MB)")
	if offered := b.speech.Senses().OfferedTo(chat.User{Role: chat.Member}); offered != nil {
		t.Errorf("a member is offered %v", offered)
	}
	off := newBot(t, t.TempDir(), Settings{Models: []string{"none"}}, nil)
	off.Say("", clip(off, b.Read("a.mp4")))
	if _, offered := off.AwaitButton("Trim").Button("Captions"); offered {
		t.Error("nothing listens, and Captions is offered")
	}
}

func TestGroupsAndPiecesLoseNothing(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := []string{" a", " seven,", " extraordinarily", " end.", "好", "吗？", " سلام", ".5"}
	for range 300 {
		var words []media.Word
		for at := 0.0; random.IntN(40) > 0; at += 0.3 + float64(random.IntN(9)/8) {
			words = append(words, word(vocabulary[random.IntN(len(vocabulary))], at, at+0.3))
		}
		most := 4 + random.IntN(60)
		if groups := media.Group(words, most, 0.5, true); !slices.Equal(slices.Concat(groups...), words) {
			t.Fatalf("%v became %v", words, groups)
		}
		all := pieces(media.Join(words), most)
		if strings.Join(all, "") != media.Join(words) || slices.ContainsFunc(all, func(piece string) bool { return len([]rune(piece)) > most }) {
			t.Fatalf("%q became %q, at %d", media.Join(words), all, most)
		}
	}
}

func TestWithNoPausesNoFileIsMade(t *testing.T) {
	t.Parallel()
	b := heard(t, "64x64", "en", "1", word(" Hello", 0, 1))
	rig.Expect(t, b.Rig, "media_edit", `{"input":"a.mp4","operation":"cut_silences"}`, true, "no pauses")
	wantBursts(t, rig.Made(t, b.Rig, "media_edit", `{"input":"a.mp4","operation":"cut_silences","format":"wav"}`), 1)
}
