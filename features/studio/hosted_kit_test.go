package studio

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"remora/features/speech"
	"remora/internal/hosted"
	"remora/internal/netguard"
	"remora/internal/pricing"
	"remora/internal/transcript"
	"remora/media"
	"remora/runtime/engine"
	"remora/test/kit/clips"
	"remora/test/kit/rig"
	"remora/tools"
)

const providerKey = "provider-key-123"

// providers stands in for every hosted service, and refuses what they refuse.
type providers struct {
	*httptest.Server
	t     *testing.T
	files *httptest.Server // another host, which must never see the key

	mu sync.Mutex
	// paid lists the requests that cost money; uploads holds the files last sent.
	paid    []string
	uploads map[string][]byte
	// holding keeps video jobs unfinished; failing ends them badly.
	holding, failing bool
	polls, looks     int
	cancelled        chan string
	video            []byte
}

func (p *providers) locked(fn func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fn()
}

func (p *providers) charges() (paid []string) {
	p.locked(func() { paid = append(paid, p.paid...) })
	return paid
}

func newProviders(t *testing.T) *providers {
	p := &providers{t: t, uploads: map[string][]byte{}, cancelled: make(chan string, 8)}
	p.files = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header), providerKey) {
			t.Error("the key went to another host")
		}
		if strings.HasSuffix(r.URL.Path, ".jpg") {
			_, _ = io.WriteString(w, quadrants(1))
			return
		}
		if !strings.HasSuffix(r.URL.Path, ".mp4") {
			http.NotFound(w, r)
			return
		}
		p.locked(func() { _, _ = w.Write(p.video) })
	}))
	p.Server = httptest.NewServer(p)
	t.Cleanup(p.Close)
	t.Cleanup(p.files.Close)
	return p
}

func (p *providers) withVideo() *providers {
	p.video, _ = os.ReadFile(clips.Make(p.t, filepath.Join(p.t.TempDir(), "v.mp4"), "-f lavfi -i testsrc=s=64x36:r=5:d=1 -pix_fmt yuv420p"))
	return p
}

func (p *providers) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	provider, path, _ := strings.Cut(r.URL.Path[1:], "/")
	header, want := "Authorization", "Bearer "+providerKey
	switch provider {
	case hosted.Gemini:
		header, want = "X-Goog-Api-Key", providerKey
	case hosted.Fal:
		want = "Key " + providerKey
	case hosted.Pollinations:
		want = ""
	}
	body := p.read(r)
	if r.Method == http.MethodPost && !strings.HasSuffix(path, "/cancel") {
		p.paid = append(p.paid, r.URL.Path+" "+body)
	}
	switch reply := p.answer(provider, r.Method+" "+path, body); {
	case r.Header.Get(header) != want:
		http.Error(w, `{"error":{"message":"bad key"}}`, http.StatusUnauthorized)
	case strings.Contains(body, "forbidden"), reply == "":
		http.Error(w, `{"error":{"message":"refused for `+providerKey+`"}}`, http.StatusBadRequest)
	case reply == "crashed":
		http.Error(w, `{"detail":"Internal Server Error"}`, http.StatusInternalServerError)
	case strings.HasPrefix(reply, "http"):
		http.Redirect(w, r, reply, http.StatusFound)
	default:
		_, _ = io.WriteString(w, reply)
	}
}

// read returns a JSON body as it is, and a form as its fields and file names.
func (p *providers) read(r *http.Request) string {
	if r.ParseMultipartForm(1<<24) != nil {
		raw, _ := io.ReadAll(r.Body)
		return string(raw)
	}
	body := fmt.Sprint(r.MultipartForm.Value)
	for _, files := range r.MultipartForm.File {
		file, _ := files[0].Open()
		p.uploads[files[0].Filename], _ = io.ReadAll(file)
		body += " " + files[0].Filename
	}
	return body
}

func (p *providers) answer(provider, call, body string) string {
	picture := base64.StdEncoding.EncodeToString([]byte(quadrants(1)))
	cues := `{"text":"Good morning","segments":[{"start":0,"end":1,"text":"Good"},{"start":0.9,"end":2,"text":"morning"}]}`
	gemini := func(part string) string {
		return `{"candidates":[{"finishReason":"STOP","content":{"parts":[{"text":"hm","thought":true},` + part +
			`]}}],"usageMetadata":{"promptTokenCount":7,"candidatesTokenCount":3}}`
	}
	switch {
	case strings.HasSuffix(call, ":generateContent") && strings.Contains(body, `"IMAGE"`):
		return gemini(`{"inlineData":{"mimeType":"image/jpeg","data":"` + picture + `"}}`)
	case strings.HasSuffix(call, ":generateContent") && strings.Contains(body, "responseJsonSchema") && strings.Contains(body, `"audio/ogg"`):
		text, _ := json.Marshal(`{"segments"` + strings.SplitN(cues, `"segments"`, 2)[1])
		return gemini(`{"text":` + string(text) + `}`)
	case strings.HasSuffix(call, ":generateContent") && strings.Contains(body, `"audio/ogg"`):
		return gemini(`{"text":"Good morning\n"}`)
	case call == "POST audio/transcriptions" && strings.HasSuffix(body, ".ogg") && bytes.HasPrefix(p.uploads["file.ogg"], []byte("OggS")):
		return `{"usage":{"type":"tokens","input_tokens":7,"output_tokens":3},` + cues[1:]
	case strings.HasPrefix(call, "POST images/") && strings.Contains(body, "response_format"):
		return ""
	case strings.HasPrefix(call, "POST images/") && provider == hosted.OpenAI:
		return `{"data":[{"b64_json":"` + picture + `"}]}`
	case strings.HasPrefix(call, "POST images/"):
		return `{"data":[{"url":"` + p.files.URL + `/a.jpg"}]}`
	case strings.HasPrefix(call, "GET prompt/"):
		return quadrants(1)
	}
	if provider == hosted.Gemini && strings.Contains(body, `"1:1"`) || strings.Contains(body, `"duration":4`) && provider == hosted.Fal ||
		strings.Contains(body, `"duration":"`) && provider == hosted.Replicate {
		return ""
	}
	return p.answerVideo(provider, call)
}

func (p *providers) answerVideo(provider, call string) string {
	status := func(waiting, done string) string {
		p.polls++
		switch {
		case p.holding:
			return `{"status":"` + waiting + `"}`
		case p.failing && provider == hosted.Fal:
			return `{"status":"COMPLETED","error":"out of film"}`
		case p.failing:
			return `{"status":"failed","error":"out of film"}`
		}
		return done
	}
	video := p.files.URL + "/v.mp4"
	switch provider + " " + call {
	case "gemini POST v1beta/interactions", "replicate POST v1/models/a/m/predictions", "compatible POST videos":
		return `{"id":"j1"}`
	case "fal POST a/m":
		return fmt.Sprintf(`{"request_id":"j1","status_url":"%s/fal/j1/status","response_url":"%[1]s/fal/j1","cancel_url":"%[1]s/fal/j1/cancel"}`, p.URL)
	case "gemini POST v1beta/interactions/j1/cancel", "replicate POST v1/predictions/j1/cancel", "fal PUT j1/cancel":
		p.cancelled <- provider
		return "{}"
	case "gemini GET v1beta/interactions/j1":
		return status("in_progress", `{"status":"completed","steps":[{"content":[{"type":"video","uri":"`+p.files.URL+`/v1beta/files/f1"}]}],`+
			`"usage":{"total_input_tokens":7,"total_output_tokens":2,"total_thought_tokens":1}}`)
	case "gemini GET v1beta/files/f1":
		p.looks++
		if p.looks == 1 {
			return `{"state":"PROCESSING"}`
		}
		return `{"state":"ACTIVE"}`
	case "gemini GET v1beta/files/f1:download":
		if p.looks > 1 {
			return video
		}
	case "replicate GET v1/predictions/j1":
		return status("processing", `{"status":"succeeded","error":null,"output":["`+video+`"]}`)
	case "compatible GET videos/j1":
		return status("queued", `{"status":"completed"}`)
	case "fal GET j1/status":
		return status("IN_QUEUE", `{"status":"COMPLETED"}`)
	case "fal GET j1":
		if p.failing {
			return "crashed"
		}
		return `{"video":{"url":"` + video + `"}}`
	case "compatible GET videos/j1/content":
		return video
	}
	return ""
}

// rig starts a bot that has the named providers for pictures and speech and, with film, for video.
func (p *providers) rig(film bool, names ...string) *rig.Rig {
	guard, err := netguard.New([]string{strings.TrimPrefix(p.files.URL, "http://")})
	if err != nil {
		p.t.Fatal(err)
	}
	var services hosted.Services
	for _, name := range names {
		model := hosted.Model{Provider: name, Name: "a/m", URL: p.URL + "/" + name, Key: providerKey, Results: guard.Client()}
		if name == hosted.Pollinations {
			model.Key = ""
		}
		services.Images, services.Speech = append(services.Images, model), append(services.Speech, model)
	}
	if film {
		services.Videos = services.Images
	}
	return rig.New(p.t, func(c *engine.Engine) {
		tools.Provide(c.Services, services)
		c.Handlers[KindVideoJob] = CancelFilms(c.Store, services, c.Log)
		tools.Provide(c.Services, guard)
		tools.Provide[Vision](c.Services, func(_ context.Context, _ *tools.Env, picture transcript.Image, question string) (tools.Result, error) {
			return tools.Textf("%s of %d bytes, asked %s", picture.MIME, min(len(picture.Data), 100), question), nil
		})
		speech.Add(c.Intake, c.Billing, func(ctx context.Context, job *media.Job, till pricing.Till, path string) (string, error) {
			job.Sandbox = c.Sandbox
			speech, err := Listen(ctx, job, till, services, path, false)
			return speech.Text, err
		})
	})
}
