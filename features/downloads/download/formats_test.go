package download

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"remora/locales"
)

func TestFormatsArePlannedByWhatFits(t *testing.T) {
	formats := []format{
		{ID: "storyboard", Vcodec: "none", Acodec: "none"},
		{ID: "original", Vcodec: "none", Filesize: 3e6, Language: 10},
		{ID: "dubbed", Vcodec: "none", Filesize: 3e6, Language: -1},
		{ID: "marked", Note: "watermarked", Filesize: 1e6},
		{ID: "360", Acodec: "none", Kbps: 800},
		{ID: "720", Acodec: "none", Approx: 46e6},
		{ID: "1080", Filesize: 80e6},
		{ID: "locked", DRM: []byte("true"), Filesize: 1},
	}
	for _, c := range []struct {
		fit   int64
		audio bool
		want  string
	}{
		{2e9, false, "[1080 360+original]"}, {60e6, false, "[720+original 360+original]"}, {50e6, false, "[360+original]"},
		{1e6, false, "[360+original]"}, {50e6, true, "[original]"},
	} {
		var got []string
		for _, try := range plan(choices(formats, 100, c.audio), c.fit) {
			got = append(got, try.selector)
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%+v: %v", c, got)
		}
	}
}

func TestComplaintsAreSortedByWhatWouldHelp(t *testing.T) {
	for complaint, want := range map[string]string{
		"ERROR: [youtube] x: Sign in to confirm you’re not a bot. Use --cookies":   "bot_check",
		"ERROR: [youtube] x: Private video. Sign in if you've been granted access": "private",
		"[instagram][error] HTTP redirect to login page":                           "login",
		"ERROR: Unsupported URL: https://example.org/login":                        "nothing",
		"ERROR: [TikTok] 1: Unable to extract data; please report this issue":      "broken",
	} {
		if got := explain(complaint); !errors.Is(got, locales.New("download."+want)) {
			t.Errorf("%s: %v", complaint, got)
		}
	}
}

func TestLinksAreSortedBySite(t *testing.T) {
	for link, want := range map[string]string{
		"https://youtu.be/x": "youtube false", "https://m.YouTube.com/shorts/x": "youtube false", "https://twitter.com/a/status/1": "x false",
		"https://www.tiktok.com/@a/photo/1": "tiktok true", "https://www.tiktok.com/@a/video/1": "tiktok false", "https://vm.tiktok.com/Z/": "tiktok true",
		"https://instagram.com/ana": "instagram true", "https://instagram.com/reel/1": "instagram false", "http://../a.JPG": "web true",
	} {
		if u, _ := url.Parse(link); fmt.Sprint(Platform(u), " ", showsPhotos(u)) != want {
			t.Errorf("%s: %s %v", link, Platform(u), showsPhotos(u))
		}
	}
}

func TestTheNewestFinishedInstallationIsUsed(t *testing.T) {
	d := &Downloader{updatesDir: t.TempDir()}
	year := time.Now().Year() + 1
	for name, month := range map[string]int{"a": 10, "b": 9, "unfinished": 11} {
		if err := os.MkdirAll(filepath.Join(d.updatesDir, name, fmt.Sprintf("lib/python3/site-packages/yt_dlp-%d.%d.2.dist-info", year, month)), 0o755); err != nil {
			t.Fatal(err)
		}
		if name != "unfinished" {
			_ = os.WriteFile(filepath.Join(d.updatesDir, name, "ready"), nil, 0o644)
		}
	}
	// This installation has no Python, so the update fails.
	if err := d.Update(t.Context()); !errors.Is(err, locales.New("download.update_failed")) {
		t.Error(err)
	}
	if version, old, err := d.Version(); version != fmt.Sprint(year, ".10.02") || old || err != nil {
		t.Error(version, old, err)
	}
}
