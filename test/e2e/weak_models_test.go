package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remora/runtime/model"
	"remora/test/kit/consoletest"
	"remora/test/kit/modeltest"
	"remora/test/kit/needs"
	"remora/test/kit/process"
)

func TestACutOffFileIsFinishedBesideTheOldOne(t *testing.T) {
	models := modeltest.New(t, modeltest.Steps(
		modeltest.Call("write_file", `{file_path: 'story.md', content: 'old\n',}`),
		modeltest.Reply{Finish: model.CutOff}.And("write_file", `{"path":"story.md","content":"one\ntwo\nthr`),
		modeltest.Reply{Cut: true}.And("write_file", `{"path":"story-2.md","append":true,"content":"three\nfo`),
		modeltest.Call("write_file", `{"path":"story-2.md","append":"true","content":"four\n"}`),
		modeltest.Say("Finished."),
	))
	bot := process.New(t, models.Env(modeltest.Compatible)...).Start()
	page := consoletest.Open(t, bot.AwaitOutput(consoletest.Printed)[1])
	page.Send("write a story")
	page.Await("Finished.")
	if told := models.Requests()[2].Last(); !strings.Contains(told, "2 lines are saved, in story-2.md") {
		t.Errorf("the model was told %q", told)
	}
	for name, want := range map[string]string{"story.md": "old\n", "story-2.md": "one\ntwo\nthree\nfour\n"} {
		if got, err := os.ReadFile(filepath.Join(bot.Data, "workspaces/console-owner", name)); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}

func TestAModelWithoutVisionIsReadThePicture(t *testing.T) {
	needs.Programs(t, "ffmpeg", "tesseract")
	models := modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
		if len(req.Pictures()) > 0 {
			return modeltest.Reply{Fault: model.NoVision}
		}
		return modeltest.Echo(req)
	})
	receipt, err := exec.Command("ffmpeg", "-f", "lavfi", "-i", "color=white:600x200,drawtext=text=Total 4250:fontsize=64:x=60:y=60",
		"-frames:v", "1", "-f", "image2pipe", "-c:v", "png", "-").Output()
	if err != nil {
		t.Fatal(err)
	}
	bot := process.New(t, models.Env(modeltest.Compatible)...).Start()
	page := consoletest.Open(t, bot.AwaitOutput(consoletest.Printed)[1])
	page.Send("how much?", consoletest.Upload{Name: "receipt.png", Content: receipt})
	page.Await("re: how much?")
	page.Send("sure?")
	page.Await("re: sure?")
	for _, req := range models.Requests()[1:] {
		if text := req.Messages[0].Text(); !strings.Contains(text, "Total 4250") {
			t.Errorf("the model was given %q", text)
		}
	}
}

func TestAConversationCrossesProviders(t *testing.T) {
	models := modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
		switch {
		case req.API == modeltest.Gemini:
			return modeltest.Reply{Fault: model.Quota}
		case req.Step() == 0:
			return modeltest.Call("remember", `{"note":"Asked `+string(req.API)+`"}`).And("start_process", `{"command":"sleep 600","name":"napper"}`)
		}
		return modeltest.Say("Done by " + string(req.API))
	})
	bot := process.New(t, append(models.Env(modeltest.Gemini, modeltest.Compatible, modeltest.OpenAI), "REMORA_MODE=yolo")...).Start()
	page := consoletest.Open(t, bot.AwaitOutput(consoletest.Printed)[1])
	page.Send("one")
	page.Await("gemini/stand-in has reached its limit, so compatible/stand-in is answering")
	page.Await("Done by compatible")
	page.Send("/model")
	page.Tap(page.AwaitButton("openai/stand-in"), "openai/stand-in")
	page.Await("now uses openai/stand-in")
	page.Send("two")
	page.Await("Done by openai")
	page.Send("/memory")
	page.Await("2 notes")

	page.Send("/forget")
	page.Tap(page.AwaitButton("Erase"), "Erase")
	page.Await("are erased")
	page = consoletest.Open(t, bot.AwaitOutput(consoletest.Printed)[1])
	page.Send("/processes")
	page.Send("/memory")
	page.Await("no notes")
	if left := fmt.Sprint(page.Messages()); strings.Contains(left, "napper") || strings.Contains(left, "Done by") {
		t.Errorf("the console still shows %s", left)
	}
}
