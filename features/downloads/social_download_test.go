package downloads_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"remora/features/downloads"
	"remora/features/downloads/download"
	"remora/internal/chat"
	"remora/internal/netguard"
	"remora/internal/sandbox"
	"remora/runtime/engine"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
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
type pretendUpdate struct{ *download.Downloader }

func (pretendUpdate) Update(context.Context) error   { return nil }
func (pretendUpdate) Version() (string, bool, error) { return "2030.01.02", false, nil }

// gallery-dl reads only sites that it knows. The test's proxy answers for this one, which it reads over plain HTTP.
const photoSite = "blog.livedoor.jp"

type noNames struct{}

func (noNames) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return nil, errors.New("tests look up no names")
}

func newVideoSite(t *testing.T, setUp ...func(c *engine.Engine, service *downloads.Service, url string)) *videoSite {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		t.Setenv(name, "")
	}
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
	guard.Resolver = noNames{}
	proxy := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host == photoSite {
			s.ServeHTTP(w, r)
		} else {
			guard.Proxy().ServeHTTP(w, r)
		}
	})
	s.url, s.Rig = server.URL, rig.New(t, func(c *engine.Engine) {
		s.downloader = download.New(sandbox.New(sandbox.Options{Proxy: proxy}), guard, t.TempDir())
		service, err := downloads.New(downloads.Settings{}, pretendUpdate{s.downloader}, c.Store, c.Access, c.Adapters)
		if err != nil {
			t.Fatal(err)
		}
		c.Add(service.Feature())
		for _, more := range setUp {
			more(c, service, server.URL)
		}
	})
	if _, _, err := s.downloader.Version(); err != nil {
		needs.Missing(t, "yt-dlp")
	}
	needs.Programs(t, "ffmpeg")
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
	s.serve("/small.ts", "video/mp2t", clip(t, "-an", "-f", "mpegts"))
	s.serve("/sound.ts", "video/mp2t", clip(t, "-vn", "-f", "mpegts"))
	// At 100 seconds, the two forms come to 80 MB and 10 MB.
	stream := func(seconds string) string {
		const playlist = "application/vnd.apple.mpegurl"
		for _, name := range []string{"big", "small", "sound"} {
			s.serve("/"+seconds+"/"+name, playlist, []byte("#EXTM3U\n#EXTINF:"+seconds+",\n/"+name+".ts\n#EXT-X-ENDLIST\n"))
		}
		return s.serve("/"+seconds+"/all.m3u8", playlist, []byte(`#EXTM3U
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="main",URI="sound"
#EXT-X-STREAM-INF:BANDWIDTH=6400000,RESOLUTION=1280x720,CODECS="avc1.64001f,mp4a.40.2",AUDIO="a"
big
#EXT-X-STREAM-INF:BANDWIDTH=800000,RESOLUTION=64x48,CODECS="avc1.64001f,mp4a.40.2",AUDIO="a"
small
`))
	}
	s.Say(stream("100"))
	s.Tap(s.AwaitButton("Video"), "Video")
	got := s.AwaitFile()
	if !strings.Contains(got.Plain(), "lower quality, to stay under 50 MB") || got.Files[0].Width != 64 || !bytes.Contains(got.Contents[0], []byte("mp4a")) {
		t.Errorf("sent %+v", got.Outgoing)
	}
	s.Say(stream("36000"))
	s.Tap(s.AwaitButton("Video"), "Video")
	s.Await("smallest form is over 500 MB")
	if _, fetched := s.asked.Load("/big.ts"); fetched {
		t.Error("the large form was fetched")
	}
}

func TestAnUndeclaredSizeFallsBackToASmallerForm(t *testing.T) {
	s := newVideoSite(t)
	s.serve("/small.mp4", "video/mp4", clip(t))
	s.HandleFunc("/big.mp4", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "80000000")
		_, _ = w.Write(make([]byte, 64<<10))
		<-r.Context().Done()
	})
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
	s.serve("/ana/archives/1.html", "text/html", []byte(`<rdf:RDF rdf:about="/1.html" dc:title="Trip" dc:date="2027-02-01T10:00:00"</rdf:RDF>
<div class="article-body-inner"><img src="/0.png"><img src="/1.png"></div><div class="article-footer">`))
	s.Say("http://" + photoSite + "/ana/archives/1.html")
	s.Tap(s.AwaitButton("Video"), "Video")
	if got := s.AwaitFile(); len(got.Files) != 2 || got.Files[0].Width != 40 || got.Files[1].Width != 41 || got.Files[1].Kind != chat.Photo {
		t.Errorf("sent %+v", got.Outgoing)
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
			if err := s.Secrets.Put(rig.Home.InitialID(), "COOKIES", []byte(c[0])); err != nil {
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

func TestAnOnlyFormThatIsTooLargeIsSentCompressed(t *testing.T) {
	s := newVideoSite(t)
	video := append(clip(t), append([]byte("\x00\x04\x00\x08free"), make([]byte, 1<<18)...)...)
	s.SetLimits(chat.Limits{Upload: 200_000, PreviewEvery: time.Second})
	s.Say(s.serve("/v.mp4", "video/mp4", video))
	s.Tap(s.AwaitButton("Video"), "Video")
	if got := s.AwaitFile(); len(got.Contents[0]) > 200_000 || !strings.Contains(got.Plain(), "200 kB") || s.Read("downloads/web/v.mp4") != string(video) {
		t.Errorf("sent %+v", got.Outgoing)
	}
}
