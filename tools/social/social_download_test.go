package social_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"remora/internal/app/core"
	"remora/internal/chat"
	"remora/internal/download"
	"remora/internal/kit/rig"
	"remora/internal/netguard"
	"remora/internal/sandbox"
	"remora/runtime/downloads"
	"remora/tools"
	"remora/tools/social"
)

// videoSite is a loopback site, and a bot whose real downloaders may reach only it.
type videoSite struct {
	*rig.Rig
	*http.ServeMux
	downloader *download.Downloader
	url        string
	asked      sync.Map
}

// pretendUpdate installs nothing, since tests use no package index.
type pretendUpdate struct{}

func (pretendUpdate) Update(context.Context) error   { return nil }
func (pretendUpdate) Version() (string, bool, error) { return "2030.01.02", false, nil }

func newVideoSite(t *testing.T) *videoSite {
	s := &videoSite{ServeMux: http.NewServeMux()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.asked.Store(r.URL.Path, true)
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	guard, err := netguard.New([]string{server.Listener.Addr().String()})
	if err != nil {
		t.Fatal(err)
	}
	s.url, s.Rig = server.URL, rig.New(t, func(c *core.Core) {
		s.downloader = &download.Downloader{Sandbox: sandbox.New(sandbox.Options{Proxy: guard.Proxy()}), Budget: c.Budget, Guard: guard, Updates: t.TempDir()}
		updater := &downloads.Updater{Programs: pretendUpdate{}, Store: c.Store, Access: c.Access, Adapters: c.Adapters}
		tools.Provide(c.Services, social.Downloads{Downloader: s.downloader, OfferUpdate: updater.Offer})
		updater.Add(c.Intake, c.Handlers)
		downloads.AddLinks(c.Intake)
	})
	if _, _, err := s.downloader.Version(); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *videoSite) serve(path, contentType string, content []byte) string {
	s.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	})
	return s.url + path
}

func clip(t *testing.T, options ...string) []byte {
	path := filepath.Join(t.TempDir(), "clip.mp4")
	args := strings.Fields("-v error -f lavfi -i testsrc=s=64x48:d=1:r=5 -f lavfi -i sine=d=1 -pix_fmt yuv420p -preset ultrafast")
	if out, err := exec.Command("ffmpeg", append(append(args, options...), path)...).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	content, _ := os.ReadFile(path)
	return content
}

func TestABareLinkNeedsNoModel(t *testing.T) {
	s := newVideoSite(t)
	s.serve("/v.mp4", "video/mp4", clip(t))
	link := s.serve("/watch", "text/html", []byte(`<title>$(Cats) *&amp;* ../кошки</title><video src="/v.mp4"></video>`))
	s.Say(link)
	buttons := s.AwaitButton("Video")
	s.Tap(buttons, "Video")
	if got := s.AwaitFile(); got.Files[0].Kind != chat.Video || !strings.HasPrefix(got.Text, chat.Escape("$(Cats) *&* ../кошки")) {
		t.Errorf("sent %+v", got.Outgoing)
	}
	if saved, _ := filepath.Glob(s.Path("downloads/web/Cats-кошки*.mp4")); len(saved) != 1 {
		t.Errorf("saved %v", saved)
	}
	s.Tap(buttons, "Audio")
	if got := s.AwaitFile(); got.Files[0].Kind != chat.Audio || len(s.Model.Requests()) > 0 {
		t.Errorf("sent %+v after %d requests to the model", got.Outgoing, len(s.Model.Requests()))
	}
	s.Tap(buttons, "Summarise")
	s.Await("Summarise " + link)
	s.Receive(chat.Incoming{Text: link + "?group", Group: true})
	s.Await("?group")
}

func TestSizeIsCheckedFirst(t *testing.T) {
	s := newVideoSite(t)
	s.serve("/small.mp4", "video/mp4", clip(t, "-an"))
	s.serve("/sound.m4a", "audio/mp4", clip(t, "-vn"))
	manifest := func(path, seconds string) string {
		return s.serve(path, "application/dash+xml", []byte(`<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" mediaPresentationDuration="PT`+seconds+`S"><Period>
<AdaptationSet mimeType="video/mp4" codecs="avc1.64001f">
<Representation id="80MB" width="1280" height="720" bandwidth="6400000"><BaseURL>/big.mp4</BaseURL></Representation>
<Representation id="10MB" width="64" height="48" bandwidth="800000"><BaseURL>/small.mp4</BaseURL></Representation></AdaptationSet>
<AdaptationSet mimeType="audio/mp4" codecs="mp4a.40.2"><Representation id="a" bandwidth="64000"><BaseURL>/sound.m4a</BaseURL></Representation></AdaptationSet>
</Period></MPD>`))
	}
	s.Say(manifest("/a.mpd", "100"))
	s.Tap(s.AwaitButton("Video"), "Video")
	got := s.AwaitFile()
	if !strings.Contains(got.Plain(), "lower quality, to stay under 50 MB") || got.Files[0].Width != 64 || !bytes.Contains(got.Contents[0], []byte("mp4a")) {
		t.Errorf("sent %+v", got.Outgoing)
	}
	s.Say(manifest("/long.mpd", "36000"))
	s.Tap(s.AwaitButton("Video"), "Video")
	s.Await("smallest form is over 500 MB")
	if _, fetched := s.asked.Load("/big.mp4"); fetched {
		t.Error("the large form was fetched")
	}
}

func TestAnUndeclaredSizeFallsBackToASmallerForm(t *testing.T) {
	s := newVideoSite(t)
	s.serve("/small.mp4", "video/mp4", clip(t))
	s.HandleFunc("/big.mp4", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "80000000") })
	s.Say(s.serve("/watch", "text/html", []byte(`<video><source src="/big.mp4" height="720"><source src="/small.mp4" height="48"></video>`)))
	s.Tap(s.AwaitButton("Video"), "Video")
	if got := s.AwaitFile(); !strings.Contains(got.Plain(), "lower quality") {
		t.Errorf("sent %+v", got.Outgoing)
	}
}

func TestPhotosComeAsAnAlbum(t *testing.T) {
	s := newVideoSite(t)
	for i := range 2 {
		var picture bytes.Buffer
		if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40+i, 40))); err != nil {
			t.Fatal(err)
		}
		s.serve(fmt.Sprintf("/%d.png", i), "image/png", picture.Bytes())
	}
	// gallery-dl has no site on loopback, but its prefix makes it read any page.
	page := s.serve("/post", "text/html", []byte(`<img src="/0.png"><img src="/1.png">`))
	_ = page
	if out := s.Tool("social_download", map[string]any{"url": s.url + "/0.png"}); out.Failed || len(out.Files) != 1 || !strings.HasSuffix(out.Files[0].Path, "0.png") {
		t.Errorf("%+v", out.Result)
	}
}

func TestCookiesOpenALoginWall(t *testing.T) {
	s := newVideoSite(t)
	video := clip(t)
	s.HandleFunc("/v.mp4", func(w http.ResponseWriter, r *http.Request) {
		if cookie, _ := r.Cookie("id"); cookie == nil || cookie.Value != "plum-82-plum" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		w.Header().Set("Content-Type", "video/mp4")
		_, _ = w.Write(video)
	})
	for _, c := range [][2]string{{"", "/secret COOKIES"}, {`[{"name":"id"}]`, "Netscape"}, {"\uFEFF127.0.0.1\tFALSE\t/\tFALSE\t0\tid\tplum-82-plum\r\n", "Downloaded downloads/web/v.mp4"}} {
		if c[0] != "" {
			if err := s.Secrets.Put(rig.Home.Mint(), "COOKIES", []byte(c[0])); err != nil {
				t.Fatal(err)
			}
		}
		if out := s.Tool("social_download", map[string]any{"url": s.url + "/v.mp4"}); !strings.Contains(out.Text, c[1]) {
			t.Errorf("got %q, want %q", out.Text, c[1])
		}
	}
}

func TestPlaylistsAndTheGuard(t *testing.T) {
	s := newVideoSite(t)
	unlisted := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the guard let a request through") }))
	defer unlisted.Close()
	video := s.serve("/v.mp4", "video/mp4", clip(t))
	item := `<item><title>%s</title><pubDate>Mon, 01 Feb 2027 10:00:00 GMT</pubDate><enclosure url="%s"/></item>`
	feed := s.serve("/feed", "application/rss+xml", fmt.Appendf(nil, `<?xml version="1.0"?><rss><channel><title>Feed</title>`+item+item+item+`</channel></rss>`,
		"One", video, "Two", unlisted.URL+"/v.mp4", "Three", video+"?3"))
	videos, err := s.downloader.List(t.Context(), feed, 2)
	if err != nil || len(videos) != 2 || videos[0].Title != "One" || videos[0].URL != video || videos[0].Published.Year() != 2027 {
		t.Errorf("listed %+v, %v", videos, err)
	}
	out := s.Tool("social_download", map[string]any{"url": feed, "max_items": 2})
	if len(out.Files) != 1 || !strings.Contains(out.Text, "One.mp4") || !strings.Contains(out.Text, "Not everything") || !strings.Contains(out.Text, "has more") {
		t.Error(out.Text)
	}
	if _, err := s.downloader.List(t.Context(), unlisted.URL, 1); !errors.Is(err, netguard.ErrRefused) {
		t.Error(err)
	}
}

func TestABrokenSiteOffersTheOwnerAnUpdate(t *testing.T) {
	s := newVideoSite(t)
	s.HandleFunc("/watch", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	dm := chat.Address{Platform: "test", Chat: "2"}
	s.Receive(chat.Incoming{At: dm, From: rig.Member, Text: s.url + "/watch"})
	s.TapAs(rig.Member, s.AwaitButton("Video"), "Video")
	s.Await("403")
	offer := s.AwaitButton("Update")
	if refusal := s.TapAs(rig.Member, offer, "Update"); offer.To != rig.Home || refusal == "" {
		t.Errorf("offered at %v; a member was told %q", offer.To, refusal)
	}
	s.Tap(offer, "Update")
	if done := s.Await("2030.01.02"); done.To != rig.Home {
		t.Errorf("reported to %v", done.To)
	}
}
