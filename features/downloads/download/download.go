// Package download fetches video, sound and photos from links with yt-dlp and
// gallery-dl. They run in the sandbox and reach the network through the guard.
package download

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"remora/internal/netguard"
	"remora/internal/outage"
	"remora/internal/sandbox"
	"remora/locales"
)

const (
	// largest is the most that is fetched of one file, unless the platform takes more.
	largest = 500_000_000
	// mostDisk bounds a whole request, with its part files.
	mostDisk       = 5_000_000_000
	requestTimeout = 20 * time.Minute
)

// Downloader is safe for concurrent use.
type Downloader struct {
	sandbox *sandbox.Sandbox
	guard   *netguard.Guard
	// updatesDir is the folder that Update installs into.
	updatesDir string
}

// New returns a downloader that keeps its updates in the data folder.
func New(box *sandbox.Sandbox, guard *netguard.Guard, data string) *Downloader {
	return &Downloader{box, guard, filepath.Join(data, "downloaders")}
}

// Request asks for what a link shows.
type Request struct {
	URL *url.URL
	// Dir is an empty folder to work in.
	Dir string
	// Height limits a video's shorter side; 0 chooses what phones play well.
	Height    int
	AudioOnly bool
	// Items is how many posts of a playlist or a profile to take.
	Items int
	// Fit is the size that a file should stay under.
	Fit int64
	// Cookies is the content of a cookies.txt. Browser and Profile name a browser's instead.
	Cookies          []byte
	Browser, Profile string
	// Have lists the Keys of the files that an earlier try brought, which are left out.
	Have []string
	// Progress must not block.
	Progress func(locales.Text)
}

// File is a download, in the request's Dir.
type File struct {
	Path string
	// Key tells it from the link's other files, at each try.
	Key string
	// Title, or a photo's Name, is the site's and may hold anything.
	Title, Name string
	// Note, if any, says how it differs from what was asked.
	Note locales.Text
}

// Result is what a request brought.
type Result struct {
	Files []File
	// Missed says why each item that is not among Files is not.
	Missed []error
	// More means that the link has further items.
	More bool
	// Had counts the files that were left out for being in Request.Have.
	Had int
}

// Fetch fails only if it found nothing. The error is then a sentence for the person.
func (d *Downloader) Fetch(ctx context.Context, req Request) (Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, locales.New("download.slow"))
	defer cancel()
	j, err := d.begin(ctx, req)
	if err != nil {
		return Result{}, err
	}
	defer j.release()
	ways := []func(context.Context) (Result, error){j.videos, j.gallery}
	if req.AudioOnly {
		ways = ways[:1]
	} else if showsPhotos(req.URL) {
		slices.Reverse(ways)
	}
	var failure error
	for i, way := range ways {
		got, err := way(ctx)
		if err != nil {
			// A program that fails may still have brought some of the items.
			got.Missed = slices.Insert(got.Missed, 0, err)
		}
		if len(got.Files)+got.Had > 0 && ctx.Err() == nil {
			return got, nil
		}
		err = cmp.Or(context.Cause(ctx), cmp.Or(got.Missed...), error(errNothing))
		if failure == nil || errNothing.Is(failure) || ErrBroken.Is(failure) && IsTemporary(err) {
			failure = err
		}
		// The other program may know the site better, but cannot make a video smaller.
		if ctx.Err() != nil || i == 0 && !showsPhotos(req.URL) && !errNothing.Is(err) && !ErrBroken.Is(err) {
			break
		}
	}
	return Result{}, failure
}

// checkAddress refuses a private address in the guard's own words, and a name that does not exist.
// The programs would turn these into a bare 403, and a 502 that looks like an outage.
func (d *Downloader) checkAddress(ctx context.Context, u *url.URL) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	conn, err := d.guard.DialContext(ctx, "tcp", netguard.HostPort(u))
	if err == nil {
		conn.Close()
	} else if errors.Is(err, netguard.ErrRefused) {
		return err
	} else if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return locales.New("transit.no_site")
	}
	return nil
}

// RetryAfter returns how long a site that is limiting requests wants to be left alone, if it says.
// The programs do not pass that on, so it takes one more request.
func (d *Downloader) RetryAfter(ctx context.Context, u *url.URL) time.Duration {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return 0
	}
	response, err := d.guard.Client().Do(request)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return outage.Asked(response.Header)
}

// Platform names a link's site in a way that is safe as a folder's name.
func Platform(u *url.URL) string {
	host := strings.ToLower(u.Hostname())
	domain, err := publicsuffix.EffectiveTLDPlusOne(host)
	name, _, _ := strings.Cut(domain, ".")
	if err != nil || net.ParseIP(host) != nil || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return "web"
	}
	return cmp.Or(map[string]string{"youtu": "youtube", "youtube-nocookie": "youtube", "twitter": "x", "instagr": "instagram"}[name], name)
}

// showsPhotos reports whether gallery-dl should have the first try.
func showsPhotos(u *url.URL) bool {
	switch Platform(u) {
	case "instagram":
		return !strings.Contains(u.Path, "/reel/")
	case "tiktok":
		// A short link may lead to a photo set, of which yt-dlp would take only the sound.
		return !strings.Contains(u.Path, "/video/") && (strings.Contains(u.Path, "/photo/") || !strings.HasPrefix(u.Path, "/@"))
	}
	return slices.Contains([]string{".jpg", ".jpeg", ".png", ".webp", ".gif"}, strings.ToLower(path.Ext(u.Path)))
}
