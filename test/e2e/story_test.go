package e2e

import (
	"bytes"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remora/test/kit/clips"
	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
)

// The main story is the same on every platform.
const (
	storyRequest = "cut 0:02 to 0:05 and delete the old folder"
	storyEnding  = "The clip is cut and the folder is gone."
)

var (
	storyTrim   = modeltest.Call("media_edit", `{"input":"attachments/holiday.mp4","operation":"trim","start":"0:02","end":"0:05"}`)
	storyDelete = modeltest.Call("delete_file", `{"path":"old"}`)
	oldFolder   = map[string]string{"old/notes.txt": "keep me\n", "old/deep/raw.bin": "\x00\xff\x01"}
)

// storyScript is the model of the main story; anything else it echoes.
func storyScript(req modeltest.Request) modeltest.Reply {
	if !strings.Contains(req.Asked(), storyRequest) {
		return modeltest.Echo(req)
	}
	return modeltest.Steps(storyTrim, storyDelete, modeltest.Say(storyEnding))(req)
}

// storyVideo is "holiday.mp4": six seconds, upright, with sound.
func storyVideo(t *testing.T) []byte {
	path := clips.Make(t, filepath.Join(t.TempDir(), "holiday.mp4"),
		"-f lavfi -i testsrc=size=72x128:rate=10:duration=6 -f lavfi -i sine=duration=6:sample_rate=8000 -pix_fmt yuv420p -preset ultrafast")
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func plantOldFolder(t *testing.T, workspace string) {
	t.Helper()
	for name, content := range oldFolder {
		path := filepath.Join(workspace, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func wantOldFolder(t *testing.T, workspace string, there bool) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(workspace, "old")); (err == nil) != there {
		t.Fatalf("the old folder should be there: %v; stat says %v", there, err)
	}
	for name, content := range oldFolder {
		if got, _ := os.ReadFile(filepath.Join(workspace, name)); there && string(got) != content {
			t.Fatalf("%s holds %q, want %q", name, got, content)
		}
	}
}

func wantStoryClip(t *testing.T, content []byte) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "clip.mp4")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	facts := clips.Probe(t, path)
	playable := strings.Contains(facts.Raw, `"h264"`) && strings.Contains(facts.Raw, `"yuv420p"`) && strings.Contains(facts.Raw, `"aac"`)
	streamable := bytes.Index(content, []byte("moov")) < bytes.Index(content, []byte("mdat"))
	if facts.Duration < 2.9 || facts.Duration > 3.2 || !playable || !streamable {
		t.Fatalf("the clip is not three playable seconds: %s", facts.Raw)
	}
}

func TestTheMainStoryOnTelegram(t *testing.T) {
	video := storyVideo(t)
	for _, api := range modeltest.APIs {
		t.Run(string(api), func(t *testing.T) {
			telegram, models := telegramtest.New(t), modeltest.New(t, storyScript)
			bot := process.New(t, slices.Concat(telegram.Env(), models.Env(api))...).Start()
			ana, workspace := telegram.User(42, "Ana"), filepath.Join(bot.Data, "workspaces", "telegram-42")
			plantOldFolder(t, workspace)

			ana.Say("hello?")
			ana.Await("This bot is private")
			ana.Say("/start code2from3before")
			ana.Await("not the pairing code")
			ana.Say("/start " + bot.AwaitOutput(`\?start=(\w+)`)[1])
			ana.Await("I am Remora")

			ana.Send(telegramtest.File{Kind: "video", Name: "holiday.mp4", Content: video, Caption: storyRequest})
			clip := ana.AwaitFile()
			wantStoryClip(t, clip.File.Content)
			_, err := jpeg.Decode(bytes.NewReader(clip.File.Thumbnail))
			if p := clip.Params; err != nil || clip.Method != "sendVideo" || p["width"] != "72" || p["height"] != "128" || p["duration"] != "3" {
				t.Fatalf("the clip went by %s with %v; thumbnail: %v", clip.Method, p, err)
			}
			card := ana.AwaitButton("Deny")
			wantOldFolder(t, workspace, true)

			bot.Kill()
			bot.Start()
			ana.Tap(card, "Approve")
			if answer := ana.Tap(card, "Approve"); !strings.Contains(answer, "already") {
				t.Errorf("a second tap was answered with %q", answer)
			}
			ana.Await(storyEnding)
			wantOldFolder(t, workspace, false)
			requests := models.Requests()
			if results := requests[len(requests)-1].Results(); len(requests) != 3 || len(results) != 2 || !strings.Contains(results[1].Text, "Deleted") {
				t.Errorf("after %d requests the model had been told %v", len(requests), results)
			}

			ana.AwaitButton("Undo")
			ana.Say("/undo")
			ana.Await(undone)
			wantOldFolder(t, workspace, true)
			if output := bot.Output(); bot.Stop() != 0 || strings.Contains(output, "level=ERROR") {
				t.Error("the bot did not run and stop cleanly")
			}
		})
	}
}

const undone = "Undone"

func TestASecondBotOnTheSameDataFailsAtOnce(t *testing.T) {
	bot := process.New(t).Start()
	if out, status := bot.Run("serve"); status != 1 || !strings.Contains(out, "another Remora is using") {
		t.Fatalf("exit %d: %s", status, out)
	}
}

func TestAWrongModelKeyIsToldToTheChatWithoutTheKey(t *testing.T) {
	const key = "wrong-key-0123456789"
	telegram, models := telegramtest.New(t), modeltest.New(t, nil)
	bot := process.New(t, slices.Concat(telegram.Env(), models.Env(), []string{"REMORA_OWNERS=telegram:42", "GEMINI_API_KEY=" + key})...).Start()
	ana := telegram.User(42, "Ana")
	ana.Say("hi")
	if msg := ana.Await("refused the API key"); strings.Contains(msg.Text+bot.Output(), key) {
		t.Error("the key was shown")
	}
}

func TestHiIsACheapRequest(t *testing.T) {
	for _, api := range modeltest.APIs {
		telegram, models := telegramtest.New(t), modeltest.New(t, nil)
		process.New(t, slices.Concat(telegram.Env(), models.Env(api), []string{"REMORA_OWNERS=telegram:42"})...).Start()
		ana := telegram.User(42, "Ana")
		ana.Say("hi")
		ana.Await("re: hi")
		if size := models.Requests()[0].Size; size > 8000 {
			t.Errorf("%s: the request for \"hi\" is %d bytes", api, size)
		}
	}
}
