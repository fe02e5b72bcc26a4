package studio

import (
	"encoding/json"
	"testing"

	"remora/internal/chat"
	"remora/media"
	"remora/store"
	"remora/test/kit/clips"
	"remora/tools"
)

func TestSameAgainLeavesOutAnotherClipsCorrections(t *testing.T) {
	t.Parallel()
	r := start(t)
	env := &tools.Env{Workspace: r.Workspace()}
	steps := []media.Step{{Operation: "captions", Style: "box", Hearing: media.Hearing{Corrections: []string{"Ramona=Remora"}}}}
	var got edit
	r.Records(func(tx *store.Tx) {
		remember(env, "media_edit", media.File{Info: media.Info{Kind: media.Video}}, steps, "b.mp4")(tx)
		got = lastEdit(tx, env.Run.Starter.ID, media.Video)
	})
	if len(got.Steps) != 1 || string(got.Steps[0]) != `{"operation":"captions","style":"box"}` {
		t.Errorf("%s", got.Steps)
	}
}

func TestSameAgainSaysWhatItWouldDo(t *testing.T) {
	for steps, want := range map[string]string{
		`[{"width":1080,"height":1350,"fit":"blur","format":"jpg"}]`:                      "Resize 1080×1350 + Convert JPG",
		`[{"operation":"remove_background","background":"white","preset":"passport"}]`:    "Cut out + Passport",
		`[{"operation":"crop","preset":"passport_us"}]`:                                   "Passport",
		`[{"operation":"trim","remove":["0:05-0:10"]},{"operation":"cut_silences"}]`:      "Remove 0:05-0:10 + Cut pauses",
		`[{"operation":"gif","start":1,"duration":2},{"operation":"resize","scale":0.5}]`: "GIF + Trim 0:01-0:03 + Resize 50%",
		`[{"operation":"overlay","overlay":"a.png","width":90,"end":2,"max_mb":0.5}]`:     "Logo + Compress 500 kB",
		`[{"operation":"meme","text":"a\nb"},{"operation":"sharpen"},{"max_kb":20}]`:      "Meme “a b” + Sharpen + Compress 20 kB",
		`[{"brightness":1.2}]`: "Edit",
	} {
		var raw []json.RawMessage
		if err := json.Unmarshal([]byte(steps), &raw); err != nil || describeSteps(raw, "en") != want {
			t.Errorf("%s reads %q, not %q: %v", steps, describeSteps(raw, "en"), want, err)
		}
	}
}

func TestSameAgainIsOfferedOnlyWhereItCanWork(t *testing.T) {
	clip := media.Info{Kind: media.Video, Format: "mp4", Duration: 4, Width: 96, Height: 64, FPS: 10, VideoCodec: "h264"}
	for steps, want := range map[string]bool{
		`[{"operation":"trim","start":1,"end":9}]`: true, `[{"operation":"trim","remove":["5-9"]}]`: false,
		`[{"operation":"short"}]`: false, `[{"operation":"captions"}]`: false, `[{"operation":"music","audio":"a.mp3"}]`: true,
		`[{"operation":"stabilize"},{"operation":"reverse"},{"operation":"reframe"},{"operation":"blur_faces"}]`: true,
	} {
		var raw []json.RawMessage
		if err := json.Unmarshal([]byte(steps), &raw); err != nil || media.CanEdit(clip, decodeSteps[media.Step](raw)) != want {
			t.Errorf("%s: want %v: %v", steps, want, err)
		}
	}
}

func TestSameAgainEditsEachPhotoOfAnAlbum(t *testing.T) {
	t.Parallel()
	r := start(t)
	const photo = "-f lavfi -i testsrc=s=96x64 -frames:v 1"
	r.Say("", attach(t, r, "a.png", chat.Photo, photo))
	r.Tap(r.AwaitButton("Resize"), "Resize")
	r.Tap(r.AwaitButton("50%"), "50%")
	r.AwaitFile()
	r.Say("", attach(t, r, "b.png", chat.Photo, photo), attach(t, r, "c.png", chat.Photo, photo))
	r.Tap(r.Await("Resize 50%"), "Same again")
	files := r.AwaitFile().Files
	if len(files) != 2 || clips.Decode(t, r.Path("attachments/"+files[1].Name)).Bounds().Dx() != 48 {
		t.Errorf("%+v", files)
	}
}
