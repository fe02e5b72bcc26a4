package e2e

import (
	"bytes"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
)

func TestTelegramPairingThroughAProxy(t *testing.T) {
	tg := telegramtest.New(t)
	bot := process.New(t, "TELEGRAM_BOT_TOKEN="+telegramtest.Token, "TELEGRAM_API_URL=http://bot-api.invalid", "HTTP_PROXY="+tg.URL).Start()
	code := bot.AwaitOutput(`https://t\.me/` + telegramtest.Username + `\?start=(\w+)`)[1]
	ana, ben := tg.User(1, "Ana"), tg.User(2, "Ben")
	ana.Say("/start " + code)
	ana.Await("I am Remora")
	ben.Say("/start " + code)
	ben.Await("private")

	bot.Kill()
	bot.Start()
	ana.Say("/users")
	if list := ana.Await("Ana telegram:1: owner"); strings.Contains(list.Text, "Ben") || strings.Contains(bot.Output(), "Pairing code") {
		t.Errorf("the list is %q, and the bot printed %q", list.Text, bot.Output())
	}
}

func TestTelegramWrongTokenAndLogOut(t *testing.T) {
	tg := telegramtest.New(t)
	out, status := process.New(t, append(tg.Env(), "TELEGRAM_BOT_TOKEN=1:mistyped-token")...).Run("serve")
	if status != 1 || !strings.Contains(out, "TELEGRAM_BOT_TOKEN was refused") || strings.Contains(out, "mistyped") {
		t.Errorf("exit %d: %s", status, out)
	}
	bot := process.New(t, tg.Env()...)
	if out, status := bot.Run("telegram-logout", "--from", tg.URL); status != 1 || len(tg.Calls("logOut")) != 0 {
		t.Errorf("with no answer, exit %d: %s", status, out)
	}
	if out, status := bot.Run("telegram-logout", "--from", tg.URL, "--yes"); status != 0 || len(tg.Calls("logOut")) != 1 {
		t.Errorf("exit %d: %s", status, out)
	}
}

// bigFileBot returns 60 MB of noise, and a bot whose model sends that back when asked to.
func bigFileBot(t *testing.T, tg *telegramtest.Server, env ...string) ([]byte, *process.Bot) {
	content := make([]byte, 60_000_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	models := modeltest.New(t, modeltest.Steps(modeltest.Call("send_file", `{"path":"attachments/data.bin"}`), modeltest.Say("There.")))
	return content, process.New(t, slices.Concat(tg.Env(), models.Env(modeltest.APIs[0]), env, []string{"REMORA_OWNERS=telegram:1"})...).Start()
}

func checkStreamed(t *testing.T, bot *process.Bot, idle float64, got, want []byte) {
	t.Helper()
	if !bytes.Equal(got, want) {
		t.Errorf("%d bytes came back for %d, or other ones", len(got), len(want))
	}
	if peak := bot.Memory("VmHWM"); (peak-idle)*(1<<20) > 0.75*float64(len(want)) {
		t.Errorf("the bot grew from %.0f to %.0f MiB, as if it held the file", idle, peak)
	}
}

func TestSixtyMegabytesThroughASelfHostedServer(t *testing.T) {
	tg := telegramtest.New(t)
	tg.SelfHost()
	content, bot := bigFileBot(t, tg)
	ana, idle := tg.User(1, "Ana"), bot.Memory("VmRSS")
	ana.Send(telegramtest.File{Kind: "document", Name: "data.bin", Content: content, Caption: "send it back"})
	checkStreamed(t, bot, idle, ana.AwaitFile().File.Content, content)
}

func TestSixtyMegabytesThroughLinksWithAWebhook(t *testing.T) {
	var behind atomic.Pointer[url.URL]
	public := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		if to := behind.Load(); to != nil {
			r.SetURL(to)
		}
	}})
	defer public.Close()
	tg := telegramtest.New(t)
	content, bot := bigFileBot(t, tg, "REMORA_PUBLIC_URL="+public.URL, "TELEGRAM_WEBHOOK=on")
	listener, _ := url.Parse(bot.URL)
	behind.Store(listener)
	ana, idle, link := tg.User(1, "Ana"), bot.Memory("VmRSS"), regexp.MustCompile(`http://\S+`)
	ana.Send(telegramtest.File{Kind: "document", Name: "data.bin", Size: int64(len(content)), Caption: "send it back"})

	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, _ := form.CreateFormFile("file", "data.bin")
	_, _ = part.Write(content)
	form.Close()
	resp, err := http.Post(link.FindString(ana.Await("over the 20 MB").Text), form.FormDataContentType(), &body)
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatal(resp, err)
	}
	resp.Body.Close()

	if resp, err = http.Get(link.FindString(ana.Await("60 MB").Text)); err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	got, _ := io.ReadAll(resp.Body)
	checkStreamed(t, bot, idle, got, content)
}
