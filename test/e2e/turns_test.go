package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"remora/internal/programs"
	"remora/test/kit/clips"
	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
	"remora/tools/data/kernel"
)

// callAsTold makes the call in a message of the form "do TOOL ARGS", and repeats the start of its result.
func callAsTold(req modeltest.Request) modeltest.Reply {
	if results := req.Results(); req.Step() > 0 {
		return modeltest.Say(fmt.Sprintf("It gave:\n```\n%.1500s\n```", results[len(results)-1].Text))
	}
	asked := req.Asked()
	line, _, _ := strings.Cut(asked[strings.LastIndex(asked, "do ")+len("do "):], "\n")
	tool, args, _ := strings.Cut(line, " ")
	return modeltest.Call(tool, args[:strings.LastIndex(args, "}")+1])
}

func tellToCall(user *telegramtest.User, call string) string {
	user.Say("do " + call)
	return user.Await("It gave:").Text
}

// awaitEncodes waits until so many of a bot's encodes are running.
func awaitEncodes(t *testing.T, bot *process.Bot, want int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		running := len(slices.DeleteFunc(lines, func(path string) bool {
			line, _ := os.ReadFile(path)
			program, args, _ := bytes.Cut(line, []byte{0})
			return !bytes.HasSuffix(program, []byte("ffmpeg")) || !bytes.Contains(args, []byte(bot.Data)) || !bytes.Contains(args, []byte("libx264"))
		}))
		if running == want {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%d encodes are running, want %d", running, want)
		}
	}
}

func TestShortJobsPassLongEncodes(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/proc/self"); err != nil {
		t.Skip("it finds the encodes in /proc")
	}
	// Small to make, and most of an hour to enlarge.
	film, err := os.ReadFile(clips.Make(t, filepath.Join(t.TempDir(), "film.mp4"), "-f lavfi -i color=size=32x18:rate=10:duration=3000 -pix_fmt yuv420p -preset ultrafast"))
	if err != nil {
		t.Fatal(err)
	}
	telegram := telegramtest.New(t)
	bot := process.New(t, slices.Concat(telegram.Env(), modeltest.New(t, callAsTold).Env(), sharedEnvironments(),
		[]string{"REMORA_OWNERS=telegram:1,telegram:2,telegram:3,telegram:4", "GOMAXPROCS=2"})...).Start()
	ana, ben, cy, di := telegram.User(1, "Ana"), telegram.User(2, "Ben"), telegram.User(3, "Cy"), telegram.User(4, "Di")
	for i, user := range []*telegramtest.User{ana, ben} {
		user.Send(telegramtest.File{Kind: "video", Name: "film.mp4", Content: film, Caption: `do media_edit {"input":"film.mp4","operation":"resize","width":1920}`})
		awaitEncodes(t, bot, i+1)
	}

	cy.Send(telegramtest.File{Kind: "video", Name: "holiday.mp4", Content: storyVideo(t)})
	cy.Tap(cy.AwaitButton("GIF"), "GIF")
	cy.AwaitFile()
	if _, missing := kernel.Packages(); missing == nil {
		if got := tellToCall(cy, `execute_code {"code":"1+1"}`); !strings.Contains(got, "2") {
			t.Error(got)
		}
	}
	if _, missing := programs.Find("chromium"); missing == nil {
		tellToCall(di, `write_file {"path":"page.html","content":"<h1>Hello</h1>"}`)
		di.Say(`do screenshot {"url":"page.html"}`)
		di.AwaitFile()
	}
	awaitEncodes(t, bot, 2)

	ana.Say("/stop")
	awaitEncodes(t, bot, 1)
	bot.Kill()
	awaitEncodes(t, bot, 0)
}
