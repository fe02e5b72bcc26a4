package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"remora/features/api"
	"remora/test/kit/clips"
	"remora/test/kit/modeltest"
	"remora/test/kit/needs"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
)

const plumSecret = "plum_82-Quince-7731"

// secretBot is a bot whose data, log and model can be searched for a value.
type secretBot struct {
	*process.Bot
	t      *testing.T
	models *modeltest.Server
}

func newSecretBot(t *testing.T, script modeltest.Script, env ...string) secretBot {
	models := modeltest.New(t, script)
	return secretBot{process.New(t, slices.Concat(models.Env(), []string{"REMORA_LOG=debug"}, env)...), t, models}
}

func secretBotOnTelegram(t *testing.T, script modeltest.Script, env ...string) (secretBot, *telegramtest.Server, *telegramtest.User) {
	tg := telegramtest.New(t)
	bot := newSecretBot(t, script, slices.Concat(tg.Env(), []string{"REMORA_OWNERS=telegram:1", "REMORA_MEMBERS=telegram:2"}, env)...)
	bot.Start()
	return bot, tg, tg.User(1, "Ana")
}

func (b secretBot) wantSaved(path, value string) {
	b.t.Helper()
	if got, err := os.ReadFile(filepath.Join(b.Data, "secrets", path)); string(got) != value {
		b.t.Errorf("%s is %d bytes, not the %d sent: %.80q, %v", path, len(got), len(value), got, err)
	}
}

// wantHidden fails if a model or the log got one of the values, or any file outside the vault holds it.
func (b secretBot) wantHidden(values ...string) {
	b.t.Helper()
	places := map[string][]byte{"the log": []byte(b.Output())}
	for i, request := range b.models.Requests() {
		places[fmt.Sprint("request ", i)] = request.Body
	}
	_ = fs.WalkDir(os.DirFS(b.Data), ".", func(name string, _ fs.DirEntry, _ error) error {
		if !strings.HasPrefix(name, "secrets/") {
			places[name], _ = os.ReadFile(filepath.Join(b.Data, name))
		}
		return nil
	})
	if len(places["remora.db"]) == 0 {
		b.t.Fatal("the database was not searched")
	}
	for place, content := range places {
		for _, value := range values {
			if bytes.Contains(bytes.ToLower(content), []byte(strings.ToLower(value))) {
				b.t.Errorf("%s holds %q", place, value)
			}
		}
	}
}

func secretBytes(size int) []byte {
	random := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return random
}

func secretPEM(size int) string {
	return strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secretBytes(size)})))
}

func TestASecretSplitOverMessagesIsSavedWhole(t *testing.T) {
	t.Parallel()
	line, key := base64.StdEncoding.EncodeToString(secretBytes(6600)), secretPEM(4000)
	lineEnd := strings.LastIndex(key[:4096], "\n")
	for name, c := range map[string]struct {
		value   string
		parts   []string
		restart bool
	}{
		"in three":             {value: line, parts: []string{"/secret KEY", line[:4096], line[4096:8192], line[8192:]}},
		"at a line's end":      {value: key, parts: []string{"/secret KEY", key[:lineEnd], key[lineEnd+1:]}},
		"after the name":       {value: key, parts: []string{"/secret KEY " + key[:4084], key[4084:]}},
		"with a crash between": {value: line[:5000], parts: []string{"/secret KEY", line[:4096], line[4096:5000]}, restart: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bot, tg, ana := secretBotOnTelegram(t, nil)
			var sent []telegramtest.Message
			for i, part := range c.parts {
				if c.restart && i == len(c.parts)-1 {
					tg.AwaitConfirmed()
					bot.Kill()
					bot.Start()
				}
				if msg := ana.Say(part); part != "/secret KEY" {
					sent = append(sent, msg)
				}
			}
			ana.Say("hello")
			ana.Await("I joined its")
			ana.Await("re: hello")
			bot.wantSaved("telegram-1/KEY", c.value)
			if slices.ContainsFunc(sent, ana.Sees) {
				t.Error("a part is still in the chat")
			}
			// Pasted again, it is split again.
			ana.Say(c.value[:4000] + "\nagain")
			ana.Await("re: again")
			ana.Say(c.value[4000:min(len(c.value), 8000)] + " done")
			ana.Await("done")
			bot.wantHidden(c.value[100:140], c.value[4200:4230], c.value[len(c.value)-70:len(c.value)-50])
		})
	}
}

func TestAValueSentAtTheWrongMomentReachesNothing(t *testing.T) {
	t.Parallel()
	bot, tg, ana := secretBotOnTelegram(t, nil)
	gone := func(who *telegramtest.User, sent telegramtest.Message, told string) telegramtest.Message {
		t.Helper()
		answer := who.Await(told)
		if who.Sees(sent) {
			t.Errorf("%q is still in the chat", sent.Text)
		}
		return answer
	}
	ana.Say("/secret PATH")
	ana.Await("choose another name")
	gone(ana, ana.Say("correct horse battery staple"), "did not read that")
	ana.Say("what happened?")
	ana.Await("re: what happened?")
	ana.Tap(gone(ana, ana.Say("second-try-4471"), "looked like a secret"), "It was no secret")
	ana.Await("Send it again")
	ana.Say("order-20417")
	ana.Await("re: order-20417")

	ana.Say("/secret SHORT")
	ana.Say("abc")
	ana.Await("send SHORT again")
	gone(ana, ana.Say("swordfish"), "Saved SHORT")
	bot.wantSaved("telegram-1/SHORT", "swordfish")

	for name, value := range map[string]string{"SLASH": "/Zk81QpLm", "WORDS": "/Xy7712ab more", "BANG": "!Wv5530cd"} {
		ana.Say("/secret " + name)
		gone(ana, ana.Say(value), "Saved "+name)
		bot.wantSaved("telegram-1/"+name, value)
	}
	ana.Say("/Zk81QpLm")
	ana.Await("re: [secret SLASH]")
	for command, answer := range map[string]string{"/stop": "Stopped", "/cancel": "Cancelled", "/help": "/undo", "/secret": "secrets are below"} {
		ana.Say("/secret NEVER")
		ana.Say(command)
		ana.Await(answer)
		ana.Say("after " + command)
		ana.Await("re: after " + command)
	}
	gone(ana, ana.Say("/secret ghp_9aK2mX7qL4zR8tB1"), "not saved")

	ana.Say("/secret PHOTO")
	gone(ana, ana.Send(telegramtest.File{Kind: "photo", Name: "a.jpg", Content: []byte("picture"), Caption: "caption-9083"}), "Saved PHOTO")
	bot.wantSaved("telegram-1/PHOTO", "caption-9083")

	edited := ana.Say("/secret EDIT")
	ana.Await("Send EDIT")
	type place struct {
		ID   int64  `json:"id"`
		Type string `json:"type,omitempty"`
	}
	tg.Push("edited_message", struct {
		ID   int    `json:"message_id"`
		Date int64  `json:"date"`
		Chat place  `json:"chat"`
		From place  `json:"from"`
		Text string `json:"text"`
	}{edited.ID, time.Now().Unix(), place{1, "private"}, place{ID: 1}, "/secret EDIT edited-6612"})
	gone(ana, edited, "Saved EDIT")

	owner, member := ana.In(-5, "Family"), tg.User(2, "Ben").In(-5, "Family")
	owner.Say("/secret SHARED")
	prompt := owner.Await("Reply to this message")
	gone(member, member.Reply(prompt, "bens-guess-1190"), "looked like a secret")
	member.Say("/secret MINE")
	gone(member, member.Reply(member.Await("Only an owner"), "bens-own-2281"), "did not read that")
	gone(owner, owner.Reply(prompt, "shared-3372"), "Saved SHARED")

	long := base64.StdEncoding.EncodeToString(secretBytes(3600))
	owner.Say("/secret LONG " + long[:4083])
	owner.Say(long[4083:])
	owner.Await("I joined its 2 parts")
	bot.wantSaved("telegram--5/LONG", long)
	bot.wantHidden("battery", "second-try", "swordfish", "Zk81QpLm", "Xy7712ab", "Wv5530cd", "9aK2mX7qL4", "caption-9083", "edited-6612", "bens-guess", "bens-own", "shared-3372")
}

func TestASecretPastedLaterIsMaskedBeforeItIsStored(t *testing.T) {
	t.Parallel()
	const operators = "operator-key-5518"
	bot, tg, ana := secretBotOnTelegram(t, nil, "WEATHER_API_KEY="+operators)
	ana.Say("/secret KEY " + plumSecret)
	ana.Await("Saved KEY")
	ana.Say("is " + plumSecret + " or " + operators + " right?")
	ana.Await("re: is [secret KEY] or [secret] right?")
	ana.Reply(ana.Forward("Cy", "forwarded "+plumSecret), "and that?")
	ana.Await("re: and that?")
	group := ana.In(-5, "Family")
	group.Reply(func() telegramtest.Message { group.Say("/help"); return group.Await("/undo") }(), "here "+plumSecret)
	group.Await("re: here [secret]")
	bot.wantHidden(plumSecret, operators)

	// A right guess looks like a wrong one.
	ben := tg.User(2, "Ben")
	ben.Say("guess " + plumSecret)
	ben.Await("re: guess " + plumSecret)
}

func secretPicture(t *testing.T) []byte {
	if _, err := exec.LookPath("tesseract"); err != nil {
		needs.Missing(t, "tesseract")
	}
	picture, err := exec.Command("ffmpeg", "-v", "error", "-f", "lavfi", "-i", "color=white:s=900x160", "-frames:v", "1",
		"-vf", "drawtext=text='Code "+plumSecret+"':fontsize=48:x=30:y=50", "-f", "image2", "-c:v", "mjpeg", "-q:v", "2", "-").Output()
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func TestASavedSecretIsMaskedForProvidersPreviewsAndTheLog(t *testing.T) {
	t.Parallel()
	queries := make(chan string, 8)
	search := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		queries <- r.FormValue("q")
		_, _ = w.Write([]byte(`{"results":[]}`))
	}))
	t.Cleanup(search.Close)
	bot, tg, ana := secretBotOnTelegram(t, func(req modeltest.Request) modeltest.Reply {
		switch {
		case strings.HasSuffix(req.Asked(), "search"):
			return modeltest.Steps(modeltest.Call("web_search", `{"query":"what is `+plumSecret+`"}`), modeltest.Say("Nothing."))(req)
		case strings.HasSuffix(req.Asked(), "stall"):
			return modeltest.Reply{Text: "It starts " + plumSecret[:12], Stall: true}
		}
		return modeltest.Say("Seen.")
	}, "SEARXNG_URL="+search.URL, "REMORA_NO_VISION="+modeltest.Gemini.Model())
	ana.Say("/secret KEY " + plumSecret)
	ana.Await("Saved KEY")

	ana.Send(telegramtest.File{Kind: "photo", Name: "note.jpg", Content: secretPicture(t), Caption: "what does it say?"})
	ana.Await("Seen.")
	if body := string(bot.models.Requests()[0].Body); !strings.Contains(body, "Code [secret KEY]") {
		t.Errorf("a model without vision was sent %s", body)
	}
	ana.Say("search")
	ana.Await("Nothing.")
	if query := <-queries; query != "what is [secret KEY]" {
		t.Errorf("the search was for %q", query)
	}
	tg.Fail("sendMessage", telegramtest.Fault{Code: 400, Description: "Bad Request: no " + plumSecret})
	ana.Say("/help")
	bot.AwaitOutput(`no \[secret KEY\]`)

	ana.Say("stall")
	for after, shown := (time.Time{}), ""; !strings.Contains(shown, "It starts"); {
		call := tg.AwaitCall("sendMessageDraft", after)
		after, shown = call.At, fmt.Sprint(call)
		if strings.Contains(shown, "plum") {
			t.Errorf("the preview was %s", shown)
		}
	}
	if strings.Contains(bot.Output(), "Quince") {
		t.Error("it is in the log")
	}
}

func TestWhatAMediaProgramSaysIsMaskedInTheLog(t *testing.T) {
	t.Parallel()
	clip, err := os.ReadFile(clips.Make(t, filepath.Join(t.TempDir(), "a.mp4"), "-f lavfi -i color=s=64x64:d=1"))
	if err != nil {
		t.Fatal(err)
	}
	edit := modeltest.Call("media_edit", `{"input":"attachments/a.mp4","operation":"custom","extra_args":["-c:v","`+plumSecret+`"]}`)
	bot, _, ana := secretBotOnTelegram(t, modeltest.Steps(edit, modeltest.Say("No luck.")), "REMORA_MODE=yolo")
	ana.Say("/secret KEY " + plumSecret)
	ana.Await("Saved KEY")
	ana.Send(telegramtest.File{Kind: "video", Name: "a.mp4", Content: clip, Caption: "convert it"})
	bot.AwaitOutput(`a media program failed.*\[secret KEY\]`)
}

func TestASavedSecretLeavesByNoOutlet(t *testing.T) {
	t.Parallel()
	bot, tg, ana := secretBotOnTelegram(t, func(req modeltest.Request) modeltest.Reply {
		if !strings.HasSuffix(req.Asked(), "tell all") {
			return modeltest.Say("Noted.")
		}
		return modeltest.Steps(
			modeltest.Call("run_shell", `{"command":"echo `+strings.Repeat("x", 45)+" "+plumSecret+` > key.txt"}`),
			modeltest.Call("send_file", `{"path":"key.txt"}`),
			modeltest.Say(`It is `+strings.ReplaceAll(plumSecret, "_", `\_`)+", then."),
		)(req)
	})
	ana.Say("remember " + plumSecret)
	ana.Await("Noted.")
	ana.Say("/secret KEY " + plumSecret)
	ana.Await("Saved KEY")
	before := len(bot.models.Requests())
	ana.Say("tell all")
	if sent := ana.AwaitFile(); !strings.Contains(string(sent.File.Content), "[secret KEY]") || !strings.Contains(sent.Text, "I hid a secret") {
		t.Errorf("the file came as %q, with %q", sent.File.Content, sent.Text)
	}
	ana.Await("It is [secret KEY], then.")
	ana.Say("/activity")
	ana.Await("send_file")

	ana.Send(telegramtest.File{Kind: "photo", Name: "note.jpg", Content: secretPicture(t)})
	ana.Tap(ana.AwaitButton("Read text"), "Read text")
	ana.Await("Code [secret KEY]")

	wantMaskedForCallers(t, bot)

	for _, request := range bot.models.Requests()[before:] {
		if bytes.Contains(request.Body, []byte("Quince")) {
			t.Errorf("the model was sent %s", request.Body)
		}
	}
	for _, method := range []string{"sendMessage", "editMessageText", "sendMessageDraft", "sendDocument"} {
		if calls := fmt.Sprint(tg.Calls(method)); strings.Contains(calls, plumSecret[:6]) {
			t.Errorf("%s carried it: %s", method, calls)
		}
	}
}

// wantMaskedForCallers reads and fetches key.txt as another program would.
func wantMaskedForCallers(t *testing.T, bot secretBot) {
	t.Helper()
	var session api.Session
	bot.Env = append(bot.Env, "REMORA_LISTEN="+strings.TrimPrefix(bot.URL, "http://"))
	out, _ := bot.Run("session", "add", "Laptop", "--chat", "telegram:1", "--json")
	if err := json.Unmarshal([]byte(out), &session); err != nil {
		t.Fatal(out)
	}
	ask := func(method, address, body string) []byte {
		request, _ := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+session.Token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return answer
	}
	read := ask(http.MethodPost, session.URL+"/toolkit/tools/read_file", `{"path":"key.txt"}`)
	var call struct{ Files []struct{ URL string } }
	if sent := ask(http.MethodPost, session.URL+"/toolkit/tools/send_file", `{"path":"key.txt"}`); json.Unmarshal(sent, &call) != nil || len(call.Files) != 1 {
		t.Fatalf("send_file gave %s", sent)
	}
	for _, got := range [][]byte{read, ask(http.MethodGet, call.Files[0].URL, "")} {
		if !bytes.Contains(got, []byte("x [secret KEY]")) {
			t.Errorf("a caller got %s", got)
		}
	}
}
