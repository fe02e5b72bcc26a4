package e2e

import (
	"bytes"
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
	"remora/test/kit/slacktest"
	"remora/test/kit/telegramtest"
)

// gateway stands between the bot and a platform, and spoils the requests that a test chooses.
type gateway struct {
	URL string

	t    *testing.T
	mu   sync.Mutex
	rule func(gatewayCall) gatewayFault
	// spoiled hears of each fault once it has been played, or once it has begun to hang.
	spoiled chan struct{}
}

type gatewayCall struct{ path, body string }

// gatewayFault with no status and no other mark passes the request on.
type gatewayFault struct {
	// shown means that the platform gets the request all the same.
	shown  bool
	status int
	// after delays the fault. hang never answers, drop closes the connection, and cut sends half of the answer.
	after           time.Duration
	hang, drop, cut bool
}

func newGateway(t *testing.T, target string) *gateway {
	to, err := url.Parse(target)
	if err != nil {
		t.Fatal(err)
	}
	g, relay := &gateway{t: t, spoiled: make(chan struct{}, 1000)}, httputil.NewSingleHostReverseProxy(to)
	relay.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if fault := g.judge(gatewayCall{r.URL.Path, string(body)}); fault == (gatewayFault{}) {
			relay.ServeHTTP(w, r)
		} else {
			g.play(w, r, fault, relay)
		}
	}))
	t.Cleanup(server.Close)
	g.URL = server.URL
	return g
}

func (g *gateway) judge(call gatewayCall) gatewayFault {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.rule == nil {
		return gatewayFault{}
	}
	return g.rule(call)
}

func (g *gateway) play(w http.ResponseWriter, r *http.Request, fault gatewayFault, relay http.Handler) {
	answer := httptest.NewRecorder()
	if fault.shown || fault.cut {
		relay.ServeHTTP(answer, r)
	}
	time.Sleep(fault.after)
	g.spoiled <- struct{}{}
	switch {
	case fault.hang:
		<-r.Context().Done()
	case fault.drop:
		panic(http.ErrAbortHandler)
	case fault.cut:
		// With no length stated, the closed connection looks like the end.
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = conn.Write(slices.Concat([]byte("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"), answer.Body.Bytes()[:answer.Body.Len()/2]))
			conn.Close()
		}
	default:
		http.Error(w, "<html>"+http.StatusText(fault.status)+"</html>", fault.status)
	}
}

// spoil has every request whose path or body holds a mark meet a fault, until it is called again.
func (g *gateway) spoil(mark string, fault gatewayFault) {
	g.spoilIf(func(call gatewayCall) bool { return strings.Contains(call.path+call.body, mark) }, fault)
}

func (g *gateway) spoilIf(match func(gatewayCall) bool, fault gatewayFault) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.rule = func(call gatewayCall) gatewayFault {
		if match(call) {
			return fault
		}
		return gatewayFault{}
	}
}

func (g *gateway) mend() { g.spoil("", gatewayFault{}) }

func (g *gateway) awaitFaults(n int) {
	g.t.Helper()
	for range n {
		select {
		case <-g.spoiled:
		case <-time.After(2 * time.Minute):
			g.t.Fatal("the gateway never met the request that it was to spoil")
		}
	}
}

// gatedChat is a person's chat, on either platform, with a bot behind a gateway.
type gatedChat struct {
	*gateway
	bot    *process.Bot
	models *modeltest.Server
	// token is the setting that connects the platform. post and lookUp are its calls that send a text and find a file.
	token, post, lookUp string
	say                 func(text string)
	attach              func(name, content, caption string)
	await               func(text string)
	// shown returns each message's text and the names of its files.
	shown func() []string
	// restart follows a kill.
	restart func()
}

func (c *gatedChat) count(text string) int {
	return len(slices.DeleteFunc(c.shown(), func(shown string) bool { return !strings.Contains(shown, text) }))
}

func gatedTelegram(t *testing.T, script modeltest.Script, env ...string) (*gatedChat, *telegramtest.Server, *telegramtest.User) {
	tg := telegramtest.New(t)
	ana := tg.User(42, "Ana")
	c := &gatedChat{gateway: newGateway(t, tg.URL), models: modeltest.New(t, script), token: "TELEGRAM_BOT_TOKEN", post: "/sendMessage", lookUp: "/getFile"}
	c.bot = process.New(t, slices.Concat(tg.Env(), c.models.Env(), []string{"TELEGRAM_API_URL=" + c.URL, "REMORA_OWNERS=telegram:42"}, env)...)
	c.say, c.await, c.restart = func(text string) { ana.Say(text) }, func(text string) { ana.Await(text) }, func() { c.bot.Start() }
	c.attach = func(name, content, caption string) {
		ana.Send(telegramtest.File{Kind: "document", Name: name, Content: []byte(content), Caption: caption})
	}
	c.shown = func() (all []string) {
		for _, m := range ana.Messages() {
			if m.File != nil {
				m.Text += " file:" + m.File.Name
			}
			all = append(all, m.Text)
		}
		return all
	}
	return c, tg, ana
}

func gatedSlack(t *testing.T, script modeltest.Script) *gatedChat {
	slack := slacktest.New(t)
	ana := slack.User("U42", "Ana")
	c := &gatedChat{gateway: newGateway(t, strings.TrimSuffix(slack.URL, "/api")), models: modeltest.New(t, script), token: "SLACK_BOT_TOKEN", post: "/chat.postMessage", lookUp: "/files/"}
	c.bot = process.New(t, slices.Concat(slack.Env(), c.models.Env(), []string{"SLACK_API_URL=" + c.URL + "/api", "REMORA_OWNERS=slack:U42"})...)
	c.say, c.await = func(text string) { ana.Say(strings.Replace(text, "/", "!", 1)) }, func(text string) { ana.Await(text) }
	c.attach = func(name, content, caption string) {
		// The stand-in gives the file its address, which must lead through the gateway.
		file := slacktest.File{Name: name, MIME: "text/plain", Content: []byte(content)}
		file.URL = strings.Replace(slack.Host(file).URL, strings.TrimSuffix(slack.URL, "/api"), c.URL, 1)
		ana.Say(caption, file)
	}
	c.shown = func() (all []string) {
		for _, m := range ana.Messages() {
			for _, file := range m.Files {
				m.Text += " file:" + file.Name
			}
			for _, task := range m.Tasks {
				m.Text += " " + task.Title
			}
			all = append(all, m.Text)
		}
		return all
	}
	c.restart = func() {
		slack.Disconnect()
		c.bot.Start()
		slack.Retry()
	}
	return c
}

// onGatedChats runs a test on each platform, with the bot started.
func onGatedChats(t *testing.T, script modeltest.Script, test func(*testing.T, *gatedChat)) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) *gatedChat{
		"telegram": func(t *testing.T) *gatedChat {
			c, _, _ := gatedTelegram(t, script)
			return c
		},
		"slack": func(t *testing.T) *gatedChat { return gatedSlack(t, script) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := open(t)
			c.bot.Start()
			test(t, c)
		})
	}
}
