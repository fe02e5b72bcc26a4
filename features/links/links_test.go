package links_test

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"remora/features/links"
	"remora/internal/chat"
	"remora/internal/setting"
	"remora/locales"
	"remora/runtime/engine"
	"remora/test/kit/rig"
	_ "remora/tools/core"
)

type site struct {
	*rig.Rig
	dir string
}

// newSite runs a bot whose platform takes files of up to 1 KiB, and whose links up to 100 kB.
func newSite(t *testing.T) *site {
	s := &site{}
	s.Rig = rig.New(t, func(c *engine.Engine) {
		l := links.New(setting.Defaults[links.Settings](), "https://bot.example.org", c)
		l.SetLargest(100_000)
		c.Add(l.Feature())
		s.dir = filepath.Join(c.Data, "links")
	})
	s.SetLimits(chat.Limits{Download: 1024, Upload: 1024})
	return s
}

func (s *site) link(text string) string {
	return regexp.MustCompile(`<(https://.+)>`).FindStringSubmatch(s.Await(text).Text)[1]
}

func (s *site) do(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.Mux.ServeHTTP(w, r)
	return w
}

func (s *site) get(link string) *httptest.ResponseRecorder {
	return s.do(httptest.NewRequest("GET", link, nil))
}

// upload posts a form of name and content pairs, less its last cut bytes.
func (s *site) upload(link string, cut int, files ...string) int {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(files); i += 2 {
		part, _ := form.CreateFormFile("file", files[i])
		_, _ = part.Write([]byte(files[i+1]))
	}
	form.Close()
	body.Truncate(body.Len() - cut)
	r := httptest.NewRequest("POST", link, &body)
	r.Header.Set("Content-Type", form.FormDataContentType())
	return s.do(r).Code
}

// seen returns the newest message of the model's first request.
func (s *site) seen() (text string) {
	messages := s.Model.Requests()[0].Messages
	for _, part := range messages[len(messages)-1].Parts {
		text += part.Text
	}
	return text
}

var big = strings.Repeat("words ", 1000)

func TestAnUploadResumesTheRequestOnce(t *testing.T) {
	s := newSite(t)
	s.Say("count the words", s.Attach("<b>.txt", chat.Document, []byte(big)))
	link := s.link("works once")
	s.Restart()
	if page := s.get(link); page.Code != 200 || !strings.Contains(page.Body.String(), "&lt;b&gt;.txt") {
		t.Fatalf("the page is %d %s", page.Code, page.Body)
	}
	for what, c := range map[string][2]int{
		"no file": {s.upload(link, 0), 400}, "empty": {s.upload(link, 0, "a.txt", ""), 400}, "cut short": {s.upload(link, 500, "a.txt", big), 400},
		"too big": {s.upload(link, 0, "a.txt", strings.Repeat(big, 40)), 413}, "another chat": {s.upload(strings.Replace(link, "test-1", "test-2", 1), 0, "a.txt", big), 404},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %d, want %d", what, c[0], c[1])
		}
	}
	if first, second := s.upload(link, 0, `..\..\a.txt`, big), s.upload(link, 0, "b.txt", big); first != 200 || second != 404 {
		t.Errorf("got %d, then %d", first, second)
	}
	s.Await("re: ")
	if seen := s.seen(); len(s.Model.Requests()) != 1 || !regexp.MustCompile(`Attached: attachments/a.txt.*count the words$`).MatchString(seen) || s.Read("attachments/a.txt") != big {
		t.Errorf("the model saw %q", seen)
	}
}

func TestOneLinkTakesTheBigFilesOfAnAlbumAndThenExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		send := func() string {
			for _, content := range []string{big, "small", big + "2"} {
				s.Receive(chat.Incoming{Album: "1", Files: []chat.Attachment{s.Attach("sent.txt", chat.Document, []byte(content))}})
			}
			return s.link("works once")
		}
		link := send()
		if fewer, all := s.upload(link, 0, "a.txt", big), s.upload(link, 0, "a.txt", big, "c.txt", big+"2"); fewer != 400 || all != 200 {
			t.Errorf("got %d, then %d", fewer, all)
		}
		s.Await("re:")
		if seen := s.seen(); !regexp.MustCompile(`attachments/a.txt.*attachments/sent.txt.*attachments/c.txt`).MatchString(seen) {
			t.Errorf("the model saw %q", seen)
		}
		link = send()
		time.Sleep(25 * time.Hour)
		if got := s.upload(link, 0, "a.txt", big, "c.txt", big); got != 404 {
			t.Errorf("an expired link gave %d", got)
		}
		s.Say("", s.Attach("huge.bin", chat.Document, make([]byte, 100_001)))
		s.Await("over the 100 kB")
	})
}

func TestABigResultIsOfferedForADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.Write("گزارش <1>.html", big)
		s.Model.Script(rig.Calls(rig.Call("send_file", map[string]string{"path": "گزارش <1>.html"})), rig.Says("done"))
		s.Say("send it")
		link := s.link("within 24 hours")
		s.Write("گزارش <1>.html", "changed since")
		got := s.get(link)
		if got.Body.String() != big || got.Header().Get("Content-Type") != "application/octet-stream" || !strings.HasPrefix(got.Header().Get("Content-Disposition"), "attachment") {
			t.Errorf("got %d %v", got.Code, got.Header())
		}
		if got := s.get("/download/..%2Fremora.db/x").Code; got != 404 {
			t.Errorf("a made-up link gave %d", got)
		}
		// The disk does not follow the test's clock.
		if err := os.Chtimes(filepath.Join(s.dir, path.Base(path.Dir(link))+".test-1"), time.Now(), time.Now()); err != nil {
			t.Fatal(err)
		}
		time.Sleep(26 * time.Hour)
		if left, _ := os.ReadDir(s.dir); s.get(link).Code != 404 || len(left) != 0 {
			t.Errorf("the link outlived its day: %v", left)
		}
	})
}

func TestForgetEndsOnlyThatChatsDownloads(t *testing.T) {
	s := newSite(t)
	others, err := s.Packer.Link("test-11", "b.txt", strings.NewReader("theirs"))
	if err != nil {
		t.Fatal(err)
	}
	s.Write("a.txt", big)
	s.Write("c.txt", big)
	s.Model.Script(rig.Calls(rig.Call("send_file", `{"path":"a.txt"}`)), rig.Says("done"))
	s.Say("send it")
	s.Say("/files c.txt")
	offered := []string{s.link("/a.txt>"), s.link("/c.txt>")}
	s.Say("/forget")
	erase := locales.New("forget.erase").Plain("en")
	s.Tap(s.AwaitButton(erase), erase)
	s.Await(locales.New("forget.done").Plain("en"))
	if left, _ := os.ReadDir(s.dir); len(left) != 1 || s.get(offered[0]).Code != 404 || s.get(offered[1]).Code != 404 || s.get(others).Code != 200 {
		t.Errorf("still on offer: %v", left)
	}
}
