package watch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"remora/internal/htmltext"
	"remora/internal/netguard"
	"remora/internal/panics"
	"remora/locales"
)

const (
	patience      = 20 * time.Second
	largestPage   = 5_000_000
	fetchesAtOnce = 16
)

// Pages fetches what watches look at. Watches that ask for one page at one time share a request.
type Pages struct {
	transport http.RoundTripper
	slots     *semaphore.Weighted
	flights   singleflight.Group
}

// NewPages takes a transport that guards its destinations.
func NewPages(transport http.RoundTripper) *Pages {
	return &Pages{transport: transport, slots: semaphore.NewWeighted(fetchesAtOnce)}
}

// Version is what a server needs in order to answer that a page has not changed.
type Version struct {
	ETag     string `json:"etag,omitempty"`
	Modified string `json:"modified,omitempty"`
}

type page struct {
	status  int
	version Version
	mime    string
	// text is the decoded body or, for a file that is not text, its digest.
	text string
}

func (p *Pages) get(ctx context.Context, url string, known Version) (page, error) {
	flight := p.flights.DoChan(url+" "+known.ETag+known.Modified, func() (any, error) {
		// Whoever asked first may leave before the others.
		ctx := context.WithoutCancel(ctx)
		_ = p.slots.Acquire(ctx, 1)
		defer p.slots.Release(1)
		var got page
		err := panics.Catch(func() (err error) {
			got, err = p.fetch(ctx, url, known)
			return err
		})
		return got, err
	})
	select {
	case <-ctx.Done():
		return page{}, ctx.Err()
	case result := <-flight:
		return result.Val.(page), result.Err
	}
}

func (p *Pages) fetch(ctx context.Context, url string, known Version) (got page, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return got, err
	}
	for name, value := range map[string]string{"User-Agent": netguard.UserAgent, "If-None-Match": known.ETag, "If-Modified-Since": known.Modified} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	// Some sites redirect until they get their cookie back.
	jar, _ := cookiejar.New(nil)
	response, err := (&http.Client{Transport: p.transport, Jar: jar}).Do(req)
	if err != nil {
		return got, unreachable(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, largestPage+1))
	if err != nil {
		return got, unreachable(err)
	}
	got = page{status: response.StatusCode, version: Version{response.Header.Get("ETag"), response.Header.Get("Last-Modified")}}
	if len(body) > largestPage {
		return got, errTooLarge
	}
	got.mime = cmp.Or(response.Header.Get("Content-Type"), http.DetectContentType(body))
	got.text = decode(body, got.mime)
	return got, nil
}

var errTooLarge = locales.New("watch.too_large").With("Most", fmt.Sprint(largestPage/1_000_000))

func decode(body []byte, mime string) string {
	if !strings.HasPrefix(http.DetectContentType(body), "text/") {
		return fmt.Sprintf("%s %x", binaryMark, sha256.Sum256(body))
	}
	return htmltext.Decode(body, mime)
}

// binaryMark opens the one line that stands for a file such as a PDF.
const binaryMark = "\x00file"

func unreachable(err error) error {
	if sentence, ok := errors.AsType[locales.Text](err); ok {
		return sentence
	} else if errors.Is(err, context.DeadlineExceeded) {
		return locales.New("watch.slow")
	}
	return locales.New("watch.unreachable")
}

// refusal is nil if the server gave the page.
func (p page) refusal() error {
	if p.status < http.StatusBadRequest {
		return nil
	}
	return locales.New("watch.status").With("Status", strings.TrimSpace(fmt.Sprint(p.status, " ", http.StatusText(p.status))))
}
