package faces

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"strings"
	"testing"
	"time"

	"remora/features/models"
	"remora/features/speech"
	"remora/features/studio"
	"remora/internal/chat"
	"remora/internal/localmodel"
	"remora/runtime/engine"
	"remora/runtime/inbox"
	"remora/test/kit/clips"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
	"remora/test/kit/samples"
)

// newBot has its models in a folder, or with none the real ones. Its workspace has a drawn person.png.
func newBot(t *testing.T, folder string) *rig.Rig {
	r := rig.New(t, func(e *engine.Engine) {
		library := localmodel.New(localmodel.Settings{Folder: folder}, e.Sandbox)
		t.Cleanup(library.Close)
		voice, err := speech.New(speech.Settings{Whisper: "base"}, e, nil, library, studio.NextEdits)
		if err != nil {
			t.Fatal(err)
		}
		eye := New(library)
		if folder == "" && localmodel.Check(library.Select("faces", "speech")...) != nil {
			needs.Missing(t, "faces")
		}
		e.Add(studio.New(e.Sandbox, true, append(voice.Senses(), eye.Sense())...), voice.Feature(), eye.Feature(), models.New(library))
	})
	clips.Portrait(t, r.Path("person.png"))
	return r
}

// where returns the box around a colour.
func where(picture image.Image, wanted color.NRGBA) (box image.Rectangle) {
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if clips.Near(color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA), wanted) {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}

// detail is the mean difference between neighbours in the middle of a box.
func detail(picture image.Image, box image.Rectangle) (mean float64) {
	grey := func(x, y int) float64 { return float64(color.GrayModel.Convert(picture.At(x, y)).(color.Gray).Y) }
	box = box.Inset(box.Dx() / 8)
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			mean += math.Abs(2*grey(x, y)-grey(x, y-1)-grey(x, y+1)) / float64(box.Dx()*box.Dy())
		}
	}
	return mean
}

const wall = "-f lavfi -i color=0xb8c4b0:"

func TestPhotos(t *testing.T) {
	t.Parallel()
	r := newBot(t, "")
	photo := clips.Decode(t, clips.Make(t, r.Path("a.png"), wall+"s=800x400 -i "+r.Path("person.png")+" -filter_complex overlay=440:0 -frames:v 1"))
	face := image.Rect(525, 110, 675, 280)

	rig.Expect(t, r, "image_edit", `{"input":"a.png","operation":"blur_faces","output":"b.png"}`, false, "I blurred 1 face.")
	if hidden := clips.Decode(t, r.Path("b.png")); detail(hidden, face) > detail(photo, face)/3 || where(hidden, clips.Shirt).Dx() != where(photo, clips.Shirt).Dx() {
		t.Errorf("the face's detail went from %.2f to %.2f, and the shirt is at %v", detail(photo, face), detail(hidden, face), where(hidden, clips.Shirt))
	}
	sideways := clips.Decode(t, rig.Made(t, r, "image_edit", `{"input":"a.png","steps":[{"operation":"rotate"},{"operation":"blur_faces","rotate":-90}]}`))
	if detail(sideways, face) > detail(photo, face)/3 {
		t.Error("a face on its side shows")
	}

	cut := clips.Decode(t, rig.Made(t, r, "image_edit", `{"input":"a.png","operation":"remove_background"}`))
	if behind := clips.At(cut, 0.2, 0.5); behind != (color.NRGBA{255, 255, 255, 0}) || !clips.Near(clips.At(cut, 0.75, 0.5), clips.At(photo, 0.75, 0.5)) {
		t.Errorf("the wall is %v, and the face %v", behind, clips.At(cut, 0.75, 0.5))
	}

	passport := clips.Decode(t, rig.Made(t, r, "image_edit", `{"input":"a.png","operation":"remove_background","preset":"passport"}`))
	hair := where(passport, color.NRGBA{44, 30, 22, 255})
	if middle := (hair.Min.X + hair.Max.X) / 2; passport.Bounds().Size() != image.Pt(413, 531) || middle < 190 || middle > 223 || hair.Min.Y < 5 || hair.Min.Y > 80 || clips.At(passport, 0.02, 0.02).B < 245 {
		t.Errorf("in %v the hair is at %v, on %v", passport.Bounds(), hair, clips.At(passport, 0.02, 0.02))
	}

	sticker := clips.Decode(t, clips.Make(t, r.Path("sticker.png"), "-i "+rig.Made(t, r, "image_edit", `{"input":"a.png","steps":[{"operation":"remove_background"},{"operation":"sticker"}]}`)))
	if shirt := where(sticker, clips.Shirt); shirt.Dx() < 350 || sticker.Bounds().Dy() != 512 {
		t.Errorf("in a sticker of %v the shirt is at %v", sticker.Bounds(), shirt)
	}
	rig.Expect(t, r, "image_edit", `{"input":"a.png","steps":[{"crop":"700:400:0:0"},{"preset":"passport_us"}]}`, false, "too near the edge")
	clips.Make(t, r.Path("two.png"), "-i "+r.Path("person.png")+" -vf split,hstack")
	rig.Expect(t, r, "image_edit", `{"input":"two.png","preset":"passport"}`, true, "There are several faces in two.png.")

	clips.Make(t, r.Path("wall.png"), wall+"s=64x64 -frames:v 1")
	clips.Make(t, r.Path("a.gif"), "-f lavfi -i testsrc=s=32x32:d=0.2")
	rig.Expect(t, r, "image_edit", `{"input":"wall.png","operation":"blur_faces"}`, true, "I found no face in wall.png, so nothing was hidden.")
	rig.Expect(t, r, "image_edit", `{"input":"wall.png","operation":"remove_background"}`, true, "I found nobody to cut out in wall.png")
	rig.Expect(t, r, "image_edit", `{"input":"wall.png","preset":"passport"}`, true, "I found no face in wall.png.")
	r.Say("", r.Attach("wall.png", chat.Photo, []byte(r.Read("wall.png"))))
	r.Tap(r.AwaitButton("More"), "More")
	r.Tap(r.AwaitButton("Cut out"), "Cut out")
	r.Await("I found nobody to cut out in `wall.png`")
	rig.Expect(t, r, "image_edit", `{"input":"a.gif","operation":"blur_faces"}`, true, "a.gif is an animation")
}

func TestVideos(t *testing.T) {
	t.Parallel()
	r := newBot(t, "")
	// Someone walks from the left for 3 s, and after a cut the wall is dark and empty.
	person := " -i " + r.Path("person.png") + " -filter_complex [1]scale=80:100[p];[0][p]overlay=10+70*t:80:enable=lt(t\\,3),negate=enable=gte(t\\,3) -preset ultrafast -crf 12 -pix_fmt yuv420p"
	source := clips.Frames(t, clips.Make(t, r.Path("a.mp4"), wall+"s=320x180:r=10:d=3.5"+person), 30)

	for n, frame := range clips.Frames(t, rig.Made(t, r, "media_edit", `{"input":"a.mp4","operation":"reframe"}`), 35) {
		shirt := where(frame, clips.Shirt)
		if frame.Bounds().Size() != image.Pt(100, 180) && frame.Bounds().Size() != image.Pt(102, 180) || n < 30 && (shirt.Dx() < 60 || math.Abs(float64(shirt.Min.X+shirt.Max.X)/2-51) > 24) {
			t.Errorf("frame %d is %v, with the shirt at %v", n, frame.Bounds(), shirt)
		}
	}

	for _, first := range []string{"trim", "blur_faces"} {
		for n, frame := range clips.Frames(t, rig.Made(t, r, "media_edit", `{"input":"a.mp4","steps":[{"operation":"`+first+`","end":0.5},{"operation":"round"}]}`), 5) {
			if shirt := where(frame, clips.Shirt); frame.Bounds().Size() != image.Pt(180, 180) || shirt.Dx() < 60 {
				t.Errorf("after %s, round frame %d is %v, with the shirt at %v", first, n, frame.Bounds(), shirt)
			}
		}
	}

	rig.Expect(t, r, "media_edit", `{"input":"a.mp4","operation":"blur_faces","start":1,"end":2.5,"output":"b.mp4"}`, false, "I blurred 1 face.")
	for n, frame := range clips.Frames(t, r.Path("b.mp4"), 15) {
		face := image.Rect(31, 107, 69, 150).Add(image.Pt(7*(10+n), 0))
		if was := detail(source[10+n], face); detail(frame, face) > was/4 {
			t.Errorf("in frame %d the face's detail went from %.2f to %.2f", n, was, detail(frame, face))
		}
	}

	clips.Make(t, r.Path("two.mp4"), wall+"s=320x180:r=10:d=0.5 -i "+r.Path("person.png")+" -filter_complex [1]scale=80:100,split[p][q];[0][p]overlay=10:80[l];[l][q]overlay=220:80")
	rig.Expect(t, r, "media_edit", `{"input":"two.mp4","operation":"reframe"}`, false, "There are several faces")
	rig.Expect(t, r, "media_edit", `{"input":"a.mp4","operation":"reframe","start":3,"crop":"1:1"}`, false, "180x180", "I found no face to follow")
	rig.Expect(t, r, "media_edit", `{"input":"a.mp4","operation":"blur_faces","start":3.2}`, true, "I found no face in a.mp4")
	rig.Expect(t, r, "media_edit", `{"input":"a.mp4","operation":"short"}`, true, "a.mp4 has no sound.")
}

func TestAShortByItsButton(t *testing.T) {
	t.Parallel()
	r := newBot(t, "")
	said := rig.Made(t, r, "speak", `{"text":"Good morning, everyone."}`)
	clips.Make(t, r.Path("talk.mp4"), wall+"s=480x270:r=10:d=6 -i "+r.Path("person.png")+" -i "+said+
		" -filter_complex [1]scale=120:150[p];[0][p]overlay=340:120;[2]volume=0.1,adelay=2000,apad=whole_dur=6 -preset ultrafast -pix_fmt yuv420p")
	r.Say("", r.Attach("talk.mp4", chat.Video, []byte(r.Read("talk.mp4"))))
	r.Tap(r.AwaitButton("Short"), "Short")
	r.AwaitFile()
	short := r.Path("attachments/talk.short.mp4")
	facts, frame := clips.Probe(t, short), clips.Frames(t, short, 7)[6]
	if facts.Video.Width != 152 || facts.Video.Height != 270 || facts.Duration > 3 || clips.Loudness(t, short, 0.2, 1) < 0.06 {
		t.Errorf("the short is %+v, %.1f s long, at %.2f", facts.Video, facts.Duration, clips.Loudness(t, short, 0.2, 1))
	}
	if shirt := where(frame, clips.Shirt); shirt.Dx() < 100 || where(frame, color.NRGBA{255, 255, 255, 255}).Dx() < 20 {
		t.Errorf("the shirt is at %v, or there is no caption", shirt)
	}
}

func TestOneButtonInstallsWhatIsMissing(t *testing.T) {
	t.Parallel()
	r := newBot(t, t.TempDir())
	clips.Make(t, r.Path("a.mp4"), wall+"s=64x36:d=1 -f lavfi -i sine=d=1")
	for _, press := range []struct {
		file         string
		kind         chat.Kind
		button, want string
	}{{"a.mp4", chat.Video, "Short", "speech recognition and face detection"}, {"person.png", chat.Photo, "Cut out", "needs face detection"}} {
		r.Say("", r.Attach(press.file, press.kind, []byte(r.Read(press.file))))
		if press.kind == chat.Photo {
			r.Tap(r.AwaitButton("Crop"), "More")
			time.Sleep(inbox.DoubleClick)
		}
		r.Tap(r.AwaitButton(press.button), press.button)
		if offer := r.Await(press.want); !strings.Contains(fmt.Sprint(offer.Buttons), "Install (") {
			t.Errorf("%s offered %v", press.button, offer.Buttons)
		}
	}
	rig.Expect(t, r, "image_edit", `{"input":"person.png","preset":"passport"}`, false, "413x531")
}

// hiddenByDeface are the boxes of deface 1.5.0, with its defaults, in street-faces.jpg.
var hiddenByDeface = [][4]int{
	{214, 90, 236, 117}, {488, 117, 498, 129}, {586, 109, 607, 135}, {220, 107, 254, 147}, {181, 112, 211, 150}, {762, 113, 794, 156}, {326, 126, 348, 159},
	{600, 130, 619, 155}, {713, 137, 723, 148}, {100, 132, 118, 159}, {368, 134, 388, 158}, {515, 138, 528, 155}, {532, 132, 553, 159}, {653, 135, 670, 156},
	{56, 130, 89, 171}, {428, 140, 441, 159}, {475, 143, 488, 159}, {716, 144, 726, 156}, {674, 146, 687, 162}, {273, 147, 290, 170}, {310, 147, 326, 168},
	{477, 158, 501, 190}, {634, 158, 656, 190}, {605, 156, 638, 198}, {569, 171, 593, 200},
}

func TestRealFaces(t *testing.T) {
	t.Parallel()
	street, portrait := samples.Read(t, "files/images/street-faces.jpg"), samples.Path(t, "files/images/portrait.jpg")
	r := newBot(t, "")
	r.Write("street.jpg", string(street))
	before, after := clips.Decode(t, r.Path("street.jpg")), clips.Decode(t, rig.Made(t, r, "image_edit", `{"input":"street.jpg","operation":"blur_faces","format":"png"}`))
	for _, box := range hiddenByDeface {
		if face := image.Rect(box[0], box[1], box[2], box[3]); detail(after, face) > detail(before, face)/3 {
			t.Errorf("at %v the detail went from %.1f to %.1f", face, detail(before, face), detail(after, face))
		}
	}

	r.Write("close.jpg", string(samples.Read(t, "files/images/portrait.jpg")))
	rig.Expect(t, r, "image_edit", `{"input":"close.jpg","preset":"passport"}`, false, "The head is too large")
	clips.Make(t, r.Path("far.jpg"), "-i "+portrait+" -vf pad=640:800:160:200:white")
	rig.Expect(t, r, "image_edit", `{"input":"far.jpg","preset":"passport"}`, false, "kB).\nIt prints at the right size")

	// The portrait swings across a blue wall.
	clips.Make(t, r.Path("a.mp4"), "-f lavfi -i color=blue:s=640x360:r=15:d=6 -i "+portrait+" -filter_complex [1]scale=160:200[p];[0][p]overlay=240+220*sin(t):80 -preset ultrafast -pix_fmt yuv420p")
	for n, frame := range clips.Frames(t, rig.Made(t, r, "media_edit", `{"input":"a.mp4","operation":"reframe","height":360}`), 90) {
		if hair := where(frame, color.NRGBA{28, 26, 14, 255}); hair.Dx() < 100 || hair.Min.X == 0 || hair.Max.X == frame.Bounds().Dx() {
			t.Errorf("in frame %d the head is at %v", n, hair)
		}
	}
}

func TestAnAlbumIsOfferedBlurring(t *testing.T) {
	t.Parallel()
	r := newBot(t, "")
	photo := []byte(r.Read("person.png"))
	r.Say("", r.Attach("a.png", chat.Photo, photo), r.Attach("b.png", chat.Photo, photo))
	r.Tap(r.AwaitButton("Blur faces"), "Blur faces")
	if files := r.AwaitFile().Files; len(files) != 2 {
		t.Errorf("%+v", files)
	}
}

func TestACutBetweenKeyframesIsFoundToTheFrame(t *testing.T) {
	t.Parallel()
	r := newBot(t, "")
	clips.Make(t, r.Path("a.mp4"), wall+"s=320x180:r=10:d=5 -i "+r.Path("person.png")+
		" -filter_complex [1]scale=80:100[p];[0][p]overlay=20+180*gte(n\\,25):80 -preset ultrafast -g 10 -crf 12 -pix_fmt yuv420p")
	for n, frame := range clips.Frames(t, rig.Made(t, r, "media_edit", `{"input":"a.mp4","operation":"reframe","remove":["0.5-1"]}`), 45) {
		if shirt := where(frame, clips.Shirt); shirt.Dx() < 60 || math.Abs(float64(shirt.Min.X+shirt.Max.X)/2-51) > 10 {
			t.Errorf("in frame %d the shirt is at %v", n, shirt)
		}
	}
}

func TestAShortsCaptionsKeepOffTheMouth(t *testing.T) {
	t.Parallel()
	r := newBot(t, "")
	// The picture is upright already, and the face is where captions usually are.
	clips.Make(t, r.Path("a.mp4"), wall+"s=180x320:r=10:d=2 -i "+r.Path("person.png")+" -i "+rig.Made(t, r, "speak", `{"text":"Good morning, everyone."}`)+
		" -filter_complex [1]scale=160:200[p];[0][p]overlay=10:100 -preset ultrafast -pix_fmt yuv420p")
	for position, area := range map[string]image.Rectangle{"": image.Rect(0, 45, 180, 100), "bottom": image.Rect(0, 190, 180, 240)} {
		frame := clips.Frames(t, rig.Made(t, r, "media_edit", `{"input":"a.mp4","operation":"short","color":"lime","position":"`+position+`"}`), 4)[3]
		if word := where(frame, color.NRGBA{0, 255, 0, 255}); word.Empty() || !word.In(area) {
			t.Errorf("with the position %q the word is at %v", position, word)
		}
	}
}
