package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
)

// modelFront stands before the models' stand-in, and refuses requests while it is told to.
type modelFront struct {
	URL string

	mu         sync.Mutex
	status     int
	retryAfter string
	seen       []time.Time
}

func newModelFront(t *testing.T, models *modeltest.Server) *modelFront {
	target, _ := url.Parse(models.URL)
	f, proxy := &modelFront{}, httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		status, retryAfter := f.status, f.retryAfter
		f.seen = append(f.seen, time.Now())
		f.mu.Unlock()
		if status == 0 {
			proxy.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, `{"error":{"message":"not now"}}`)
	}))
	t.Cleanup(server.Close)
	f.URL = server.URL
	return f
}

func (f *modelFront) refuse(status int, retryAfter string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.status, f.retryAfter = status, retryAfter
}

func (f *modelFront) requests() []time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.seen)
}

func TestARequestAndATaskOutlastAModelOutageAndAKill(t *testing.T) {
	t.Parallel()
	tg, models := telegramtest.New(t), modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
		if strings.Contains(req.Asked(), "plan it") && req.Step() == 0 {
			return modeltest.Call("schedule_create", `{"prompt":"check the oven","in":"4s"}`)
		}
		return modeltest.Echo(req)
	})
	front := newModelFront(t, models)
	bot := process.New(t, slices.Concat(tg.Env(), models.Env(), []string{"GOOGLE_GEMINI_BASE_URL=" + front.URL, "REMORA_OWNERS=telegram:1,telegram:2"})...).Start()
	ana, ben := tg.User(1, "Ana"), tg.User(2, "Ben")
	ana.Say("plan it")
	ana.Await("re: ")
	front.refuse(http.StatusServiceUnavailable, "")
	ben.Say("hello there")
	for _, person := range []*telegramtest.User{ana, ben} {
		notice := person.Await("keep trying")
		if _, stop := notice.Button("Stop"); !stop || notice.Params["disable_notification"] != "true" {
			t.Errorf("the notice is %+v", notice)
		}
	}
	bot.Kill()
	bot.Start()
	front.refuse(0, "")
	ana.Await("re: check the oven")
	ben.Await("re: hello there")
	ben.Await("kept me waiting")
	if messages := ben.Messages(); len(messages) != 2 {
		t.Errorf("Ben got %+v", messages)
	}
}

func TestTheWaitThatAModelAsksForHoldsAcrossAKill(t *testing.T) {
	t.Parallel()
	tg, models := telegramtest.New(t), modeltest.New(t, nil)
	front := newModelFront(t, models)
	bot := process.New(t, slices.Concat(tg.Env(), models.Env(), []string{"GOOGLE_GEMINI_BASE_URL=" + front.URL, "REMORA_OWNERS=telegram:1"})...).Start()
	ana := tg.User(1, "Ana")
	front.refuse(http.StatusTooManyRequests, "45")
	ana.Say("hello there")
	ana.Await("asked me to wait")
	front.refuse(0, "")
	bot.Kill()
	bot.Start()
	ana.Await("re: hello there")
	if seen := front.requests(); len(seen) != 2 || seen[1].Sub(seen[0]) < 45*time.Second {
		t.Errorf("the model was asked at %v", seen)
	}
}

func TestAHistoryOnALocalModelGoesNowhereElseUnasked(t *testing.T) {
	t.Parallel()
	for name, list := range map[string]string{"no list": "gemini/stand-in", "a list": "gemini/stand-in,compatible/stand-in"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tg, hosted, local := telegramtest.New(t), modeltest.New(t, nil), modeltest.New(t, nil)
			front := newModelFront(t, local)
			process.New(t, slices.Concat(tg.Env(), local.Env(modeltest.Compatible), hosted.Env(), []string{
				"COMPATIBLE_BASE_URL=" + strings.Replace(local.Endpoint(modeltest.Compatible).URL, local.URL, front.URL, 1),
				"REMORA_MODEL=" + list, "REMORA_OWNERS=telegram:1",
			})...).Start()
			ana := tg.User(1, "Ana")
			ana.Say("/model compatible/stand-in")
			ana.Await("now uses")
			front.refuse(http.StatusBadGateway, "")
			ana.Say("my diary")
			notice := ana.Await("keep trying")
			_, offered := notice.Button("hosted")
			if len(hosted.Requests()) > 0 || offered != (name == "a list") {
				t.Fatalf("the hosted model got %d requests, and the notice is %+v", len(hosted.Requests()), notice)
			}
			if offered {
				ana.Tap(notice, "hosted")
			} else {
				front.refuse(0, "")
			}
			ana.Await("re: my diary")
			if got := len(hosted.Requests()) > 0; got != offered {
				t.Errorf("the hosted model was asked: %v", got)
			}
		})
	}
}
