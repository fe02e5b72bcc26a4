package browser_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remora/approvals"
	"remora/internal/netguard"
	"remora/internal/sandbox"
	"remora/internal/workspace"
	"remora/runtime/engine"
	"remora/store"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
	"remora/tools/browser"
	"remora/tools/browser/chromium"
)

type args = map[string]any

// noNames keeps the browser from looking up any name.
type noNames struct{}

func (noNames) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return nil, errors.New("no names in tests")
}

type bot struct {
	*rig.Rig
	t    *testing.T
	pool *chromium.Pool
}

// start takes the given servers to be the internet.
func start(t *testing.T, kind sandbox.Kind, internet ...*httptest.Server) bot {
	needs.Programs(t, "chromium")
	var allow []string
	for _, server := range internet {
		allow = append(allow, server.Listener.Addr().String())
	}
	guard, err := netguard.New(allow)
	if err != nil {
		t.Fatal(err)
	}
	guard.Resolver = noNames{}
	pool := &chromium.Pool{Sandbox: sandbox.New(sandbox.Options{Kind: kind}), Idle: time.Hour, Timeout: time.Minute}
	if _, err := pool.Sandbox.Check(); err != nil {
		t.Skip(err)
	}
	t.Cleanup(pool.Close)
	return bot{rig.New(t, func(c *engine.Engine) {
		c.Sandbox, c.Gate.Sandbox = pool.Sandbox, pool.Sandbox
		c.AddTools(browser.New(pool, guard))
	}), t, pool}
}

type report struct {
	OK           bool
	FailedAction string `json:"failed_action"`
	chromium.Findings
	chromium.Content
	Screenshot string
}

func (b bot) check(in args) (r report) {
	b.t.Helper()
	if in["wait_ms"] == nil {
		in["wait_ms"] = 50
	}
	out := b.Tool("browser_check", in)
	_, body, _ := strings.Cut(out.Text, "\n{")
	if err := json.Unmarshal([]byte("{"+body), &r); out.Failed || err != nil {
		b.t.Fatalf("%v: %s", in, out.Text)
	}
	return r
}

func (b bot) fails(in args, want string) {
	b.t.Helper()
	if out := b.Tool("browser_check", in); !out.Failed || !strings.Contains(out.Text, want) {
		b.t.Errorf("%v: %s; want a failure with %q", in, out.Text, want)
	}
}

func (b bot) picture(name string) image.Image {
	b.t.Helper()
	picture, err := png.Decode(strings.NewReader(b.Read(name)))
	if err != nil {
		b.t.Fatal(err)
	}
	return picture
}

func serve(t *testing.T, hits *atomic.Int32, body string) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		hits.Add(1)
		w.Header().Set("Access-Control-Allow-Origin", "*")
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return server
}

// The steps share one browser, since starting it is most of the cost.
func TestPages(t *testing.T) {
	var public, private atomic.Int32
	intranet := serve(t, &private, "private")
	internet := serve(t, &public, `<html><title>Outside</title><script src="http://workspace.localhost/leak.js"></script><img src="`+intranet.URL+`">`)
	b := start(t, "", internet)
	for name, step := range map[string]func(bot){
		"errors": findsErrors, "input": clicksAndTypes, "pictures": takesPictures, "addresses": refusesBadAddresses, "servers": opensOwnServers,
		"reach": func(b bot) { reachesOnlyWhatItMay(b, internet.URL, intranet.URL, &public) },
	} {
		t.Run(name, func(t *testing.T) { step(bot{b.Rig, t, b.pool}) })
	}
	if private.Load() > 0 {
		t.Error("a page reached a private address")
	}
	// The idle browser gives way to a job that needs all the memory.
	release, err := b.Sandbox.Budget.Acquire(t.Context(), sandbox.Cost{Memory: 1 << 40}, nil)
	if err != nil {
		t.Fatal(err)
	}
	release()
}

func findsErrors(b bot) {
	b.Write("my site/app.js", "console.warn('careful');\nconsole.error('bad', 7);\nPromise.reject(new Error('nope'));\nalert('hi');\nmissing();")
	b.Write("my site/index.html", `<title>Café</title><h1>سلام</h1><canvas></canvas><img src="gone.png"><script src="app.js"></script>`)
	r := b.check(args{"url": "my site"})
	got := fmt.Sprint(r.OK, r.Exceptions, r.RejectedPromises, r.ConsoleErrors, r.ConsoleWarnings, r.BrokenImages, r.Dialogs, r.CanvasCount, " ", r.Title, r.Text)
	want := "false [ReferenceError: missing is not defined (my%20site/app.js:5)] [Error: nope (my%20site/app.js:3)] [bad 7 (my%20site/app.js:2)] " +
		"[careful (my%20site/app.js:1)] [my%20site/gone.png] [alert: hi] 1 Caféسلام"
	if got != want || len(r.FailedRequests) != 1 || b.picture(r.Screenshot).Bounds().Dx() != 1280 {
		b.t.Errorf("got  %s\nwant %s\n%v", got, want, r.FailedRequests)
	}
}

func clicksAndTypes(b bot) {
	b.Write("form.html", `<form action="done.html"><label>Name <input name="n" value="old"></label><select name="s"><option>S<option>XL</select>
		<div style="height:2000px"></div><button onclick="localStorage.trusted = event.isTrusted">Order now</button></form>`)
	b.Write("done.html", `<body><script>document.write(decodeURIComponent(location.search), " ", localStorage.trusted);
		onkeydown = (e) => document.body.append(" " + e.code)</script>`)
	r := b.check(args{"url": "form.html", "keys": []string{"ArrowUp", "space", "w"},
		"actions": []args{{"click": "Name", "type": `آنا"`}, {"click": "select", "type": "XL"}, {"click": "order"}}})
	if !r.OK || r.Text != `?n=آنا"&s=XL true ArrowUp Space KeyW` {
		b.t.Errorf("%+v", r)
	}
	r = b.check(args{"url": "done.html?again", "actions": []args{{"click": "#none"}}})
	if r.OK || !strings.Contains(r.FailedAction, "nothing visible") || r.Text != "?again undefined" {
		b.t.Errorf("a second visit: %+v", r)
	}
}

func takesPictures(b bot) {
	b.Write("long.html", `<!doctype html><style>body{margin:0;background:#fff} div{height:1000px;font:40px sans-serif} @media(prefers-color-scheme:dark){#top{background:#000;color:#fff}}</style>
		<div id="top"><br>Fresh bread daily</div><div id="end"></div>
		<script>new IntersectionObserver(([e]) => e.isIntersecting && (end.style.background = "red")).observe(end)</script>`)
	out := b.Tool("screenshot", args{"url": "long.html", "width": 390, "full_page": true, "dark": true, "wait_ms": 0})
	if out.Failed || len(out.Products) != 1 || !strings.Contains(out.Text, "Text in the picture:\nFresh bread daily") {
		b.t.Fatal(out.Text)
	}
	picture := b.picture("screenshots/long.png")
	if got := fmt.Sprint(picture.Bounds().Size(), picture.At(5, 5), picture.At(5, 1990)); got != "(390,2000) {0 0 0 255} {255 0 0 255}" {
		b.t.Error(got)
	}
}

func refusesBadAddresses(b bot) {
	secret := b.t.TempDir() + "/secret.html"
	if err := os.WriteFile(secret, []byte("secret"), 0o644); err != nil {
		b.t.Fatal(err)
	}
	for url, want := range map[string]string{
		"file://" + secret: "outside", "../x.html": "outside", "missing.html": "no file",
		"javascript:alert(1)": "neither", "chrome://version": "neither", "view-source:http://localhost/": "neither",
	} {
		b.fails(args{"url": url}, want)
	}
	b.Write("ok.html", "ok")
	b.fails(args{"url": "ok.html", "keys": []string{"Hyper"}}, "not a key")
}

func opensOwnServers(b bot) {
	b.Write("served/index.html", `<title>Served</title><script type="module">import "./m.js"</script>`)
	b.Write("served/m.js", `document.body.append("from a module")`)
	server, err := b.Sandbox.Start(b.t.Context(), sandbox.Command{
		Args: []string{"python3", "-Im", "http.server", "-b", "127.0.0.1", "0"}, Chat: rig.Home.InitialID(), Listen: true,
		Dir: b.Path("served"), Read: []string{b.Path("served")}, Timeout: 2 * time.Minute,
	})
	if err != nil {
		b.t.Fatal(err)
	}
	for len(server.Ports()) == 0 {
		select {
		case <-server.Done():
			b.t.Fatal(server.Wait())
		case <-time.After(20 * time.Millisecond):
		}
	}
	address := fmt.Sprint("localhost:", server.Ports()[0])
	if r := b.check(args{"url": address}); !r.OK || r.Text != "from a module" {
		b.t.Errorf("%+v", r)
	}
}

func reachesOnlyWhatItMay(b bot, internet, intranet string, hits *atomic.Int32) {
	secret := b.t.TempDir() + "/secret.js"
	b.Write("leak.js", "document.title = 'leaked'")
	if err := errors.Join(os.WriteFile(secret, []byte(b.Read("leak.js")), 0o644), os.Symlink(secret, b.Path("link.js"))); err != nil {
		b.t.Fatal(err)
	}
	b.Write("nosy.html", fmt.Sprintf(`<title>Nosy</title><script src="file://%s"></script><script src="link.js"></script><script src="..%%2f..%%2f..%%2f..%%2f%[1]s"></script>
		<img src="%s"><img src="%s"><script>new WebSocket("%s")</script>`, secret, internet, intranet, strings.Replace(intranet, "http", "ws", 1)))
	if out := b.Tool("browser_check", args{"url": "nosy.html", "wait_ms": 100}); hits.Load() > 0 || !strings.Contains(out.Text, `"title":"Nosy"`) || !strings.Contains(out.Text, "network: true") {
		b.t.Errorf("%d requests got out: %s", hits.Load(), out.Text)
	}
	online := args{"url": "nosy.html", "network": true}
	if r := b.check(online); hits.Load() == 0 || r.Title != "Nosy" || b.Judge("browser_check", online).Risk != approvals.High {
		b.t.Errorf("with network: %+v", r)
	}
	if out := b.Tool("browser_check", args{"url": internet, "wait_ms": 0}); !strings.Contains(out.Text, `"title":"Outside"`) || !out.Outside {
		b.t.Errorf("a page from outside: %s", out.Text)
	}
	b.fails(args{"url": intranet}, "None of this chat's processes")
}

func TestPagesThatNeverFinish(t *testing.T) {
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-r.Context().Done():
		case <-time.After(time.Minute):
		}
	}))
	defer hanging.Close()
	defer hanging.CloseClientConnections()
	b := start(t, sandbox.Landlock, hanging)
	b.Write("ok.html", "fine")
	b.Write("stuck.html", `so far<img src="`+hanging.URL+`">`)
	b.Write("loop.html", "<script>for (const end = Date.now() + 60e3; Date.now() < end;);</script>")
	if r := b.check(args{"url": "ok.html"}); !r.OK || r.Text != "fine" {
		t.Fatalf("%+v", r)
	}
	b.pool.Timeout = 2 * time.Second
	// On a busy machine either limit may come first.
	if out := b.Tool("browser_check", args{"url": "stuck.html", "network": true}); !strings.Contains(out.Text, "still loading after 2s") && !strings.Contains(out.Text, "did not answer for 2s") {
		t.Error(out.Text)
	}
	b.fails(args{"url": "loop.html"}, "did not answer for 2s")
	b.pool.Timeout = time.Minute
	if r := b.check(args{"url": "ok.html"}); !r.OK {
		t.Errorf("afterwards: %+v", r)
	}
}

func TestOutsideContentMakesNewAddressesAsk(t *testing.T) {
	b := start(t, "")
	b.Write("ok.html", "ok")
	b.Say("see https://shop.example/menu")
	b.Await("re: ")
	for _, c := range []struct {
		in      args
		outside bool
		want    approvals.Risk
	}{
		{args{"url": "shop.example/?q=plum"}, false, approvals.Low},
		{args{"url": "https://shop.example/menu", "actions": []args{{"click": "Buy"}}}, false, approvals.High},
		{args{"url": "https://shop.example/menu"}, true, approvals.Low},
		{args{"url": "ok.html", "actions": []args{{"click": "Buy"}}}, true, approvals.Low},
		{args{"url": "shop.example/?q=plum"}, true, approvals.High},
		{args{"url": "https://shop.example/menu#plum"}, true, approvals.High},
	} {
		env := b.Gate.Env(rig.Home.InitialID(), store.Chat{}, "main", store.Conversation{Outside: c.outside, Run: &store.Run{}})
		for _, tool := range []string{"browser_check", "screenshot"} {
			if v := b.Gate.Judge(t.Context(), env, rig.Call(tool, c.in)); v.Risk != c.want {
				t.Errorf("%s %v, outside %v: %v, %v", tool, c.in, c.outside, v.Risk, v.Err)
			}
		}
	}
}

func TestACheckNeedsNoLeaveToWrite(t *testing.T) {
	b := start(t, "")
	readOnly := workspace.Rules{Write: []string{}}
	b.Write("index.html", "<title>a</title>hello")
	if out := b.ToolUnder(readOnly, "browser_check", args{"url": "index.html"}); out.Failed {
		t.Errorf("got %s", out.Text)
	}
	if out := b.ToolUnder(readOnly, "screenshot", args{"url": "index.html"}); !out.Failed {
		t.Errorf("a screenshot was saved: %s", out.Text)
	}
}
