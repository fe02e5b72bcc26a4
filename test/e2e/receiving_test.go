package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"remora/test/kit/consoletest"
	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/slacktest"
	"remora/test/kit/telegramtest"
)

// receiver is a person on some platform. Send sends a photo with a caption.
type receiver struct {
	say, command, await func(text string)
	send                func(caption string, photo []byte)
}

func receiverOnTelegram(t *testing.T, bot *process.Bot) (receiver, *telegramtest.User) {
	telegram := telegramtest.New(t)
	bot.Env = slices.Concat(bot.Env, telegram.Env(), []string{"REMORA_OWNERS=telegram:42", "REMORA_PUBLIC_URL=https://bot.example.org"})
	bot.Start()
	ana := telegram.User(42, "Ana")
	return receiver{
		say: func(text string) { ana.Say(text) }, command: func(name string) { ana.Say("/" + name) }, await: func(text string) { ana.Await(text) },
		send: func(caption string, photo []byte) {
			ana.Send(telegramtest.File{Kind: "photo", Name: "photo.jpg", Content: photo, Caption: caption})
		},
	}, ana
}

func TestAFileIsReceivedWhileACommandRuns(t *testing.T) {
	t.Parallel()
	for name, connect := range map[string]func(*testing.T, *process.Bot) receiver{
		"Telegram": func(t *testing.T, bot *process.Bot) receiver {
			r, _ := receiverOnTelegram(t, bot)
			return r
		},
		"an upload link": func(t *testing.T, bot *process.Bot) receiver {
			r, ana := receiverOnTelegram(t, bot)
			r.send = func(caption string, photo []byte) {
				ana.Send(telegramtest.File{Kind: "document", Name: "photo.jpg", Size: 30 << 20, Caption: caption})
				path := regexp.MustCompile(`bot\.example\.org(/[\w/-]+)`).FindStringSubmatch(ana.Await("bot.example.org").Text)[1]
				var body bytes.Buffer
				form := multipart.NewWriter(&body)
				part, _ := form.CreateFormFile("file", "photo.jpg")
				_, _ = part.Write(photo)
				form.Close()
				resp, err := (&http.Client{Timeout: time.Minute}).Post(bot.URL+path, form.FormDataContentType(), &body)
				if err != nil {
					t.Fatal(err)
				}
				resp.Body.Close()
			}
			return r
		},
		"Slack": func(t *testing.T, bot *process.Bot) receiver {
			slack := slacktest.New(t)
			bot.Env = slices.Concat(bot.Env, slack.Env(), []string{"REMORA_OWNERS=slack:U42"})
			bot.Start()
			ana := slack.User("U42", "Ana")
			return receiver{
				say: func(text string) { ana.Say(text) }, command: func(name string) { ana.Say("!" + name) }, await: func(text string) { ana.Await(text) },
				send: func(caption string, photo []byte) {
					ana.Say(caption, slacktest.File{Name: "photo.jpg", MIME: "image/jpeg", Content: photo})
				},
			}
		},
		"the console": func(t *testing.T, bot *process.Bot) receiver {
			const token = "a-token-for-this-test"
			bot.Env = append(bot.Env, "REMORA_CONSOLE_TOKEN="+token)
			page := consoletest.Open(t, bot.Start().URL+"/?token="+token)
			return receiver{
				say: func(text string) { page.Send(text) }, command: func(name string) { page.Send("/" + name) }, await: func(text string) { page.Await(text) },
				send: func(caption string, photo []byte) {
					page.Send(caption, consoletest.Upload{Name: "photo.jpg", Content: photo})
				},
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			models := modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
				if len(req.Results()) == 0 {
					return modeltest.Call("run_shell", `{"command":"touch started; until [ -e go ]; do sleep 0.05; done","timeout":600}`)
				}
				return modeltest.Say(fmt.Sprint("steered: ", strings.Contains(req.Asked(), "use this photo")))
			})
			bot := process.New(t, append(models.Env(), "REMORA_MODE=yolo")...)
			ana := connect(t, bot)
			find := func(pattern string) []string {
				found, _ := filepath.Glob(filepath.Join(bot.Data, "workspaces/*", pattern))
				return found
			}
			var photo bytes.Buffer
			_ = jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 64, 64)), nil)

			ana.say("work")
			(&storageBot{t: t}).until("the command runs", func() bool { return len(find("started")) > 0 })
			ana.send("use this photo", photo.Bytes())
			ana.command("help")
			ana.await("Take back my last file changes")
			ana.command("undo")
			ana.await("still working")

			if err := os.WriteFile(filepath.Join(filepath.Dir(find("started")[0]), "go"), nil, 0o644); err != nil {
				t.Fatal(err)
			}
			ana.await("steered: true")
			ana.command("undo")
			ana.await("Undone")
			if len(find("started")) != 0 || len(find("attachments/*.jpg")) != 1 {
				t.Errorf("undo left %q and %q", find("*"), find("attachments/*"))
			}
		})
	}
}
