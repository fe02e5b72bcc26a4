// Package trending reads what is popular on each source. Chats that ask at about
// the same time share one fetch, and a source that fails says why.
package trending

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"remora/locales"
)

const (
	// Depth is how many stories are read from a source, whatever a chat shows of them.
	Depth = 30

	freshFor  = 10 * time.Minute
	failedFor = 2 * time.Minute
	// A digest waits this long at most for a source; yt-dlp gets longer.
	webTimeout  = 10 * time.Second
	listTimeout = 45 * time.Second
)

// Lister returns the videos on a creator's or a search's page.
type Lister func(ctx context.Context, page string, limit int) ([]Video, error)

// Sources reads the sites. It is safe for concurrent use.
type Sources struct {
	settings        Settings
	client, guarded *http.Client
	list            Lister

	mu    sync.Mutex
	cache map[Query]*fetch
}

// New takes a client for the addresses in the settings, and a guarded one for those that users choose.
func New(settings Settings, client, guarded *http.Client, list Lister) *Sources {
	return &Sources{settings: settings, client: client, guarded: guarded, list: list, cache: map[Query]*fetch{}}
}

// Query is a source as seen from a region.
type Query struct {
	Source
	// Region is empty where it makes no difference.
	Region string
}

// Chart is a source's stories, best first, or why there are none. It is shared, so must not be changed.
type Chart struct {
	Query
	Stories []Story
	Problem locales.Text
}

type fetch struct {
	done    chan struct{}
	chart   Chart
	expires time.Time
}

// Fetch reads sources side by side. It fails only when ctx ends.
func (s *Sources) Fetch(ctx context.Context, sources []Source, region string) ([]Chart, error) {
	var fetches []*fetch
	for _, source := range sources {
		fetches = append(fetches, s.start(source.in(region)))
	}
	charts := make([]Chart, len(fetches))
	for i, f := range fetches {
		select {
		case <-f.done:
			charts[i] = f.chart
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return charts, nil
}

// start returns the fetch that is fresh or under way, or begins one that outlives any one caller.
func (s *Sources) start(q Query) *fetch {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.cache[q]; f != nil && (f.expires.IsZero() || time.Now().Before(f.expires)) {
		return f
	}
	f := &fetch{done: make(chan struct{})}
	s.cache[q] = f
	go func() {
		defer close(f.done)
		f.chart = s.read(q)
		life := freshFor
		if !f.chart.Problem.IsZero() {
			life = failedFor
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		// Round drops the monotonic reading, which stands still while a laptop sleeps.
		f.expires = time.Now().Add(life).Round(0)
		time.AfterFunc(life, func() { s.evict(q, f) })
	}()
	return f
}

// evict drops a fetch that has expired, unless a newer one has replaced it.
func (s *Sources) evict(q Query, f *fetch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cache[q] == f {
		delete(s.cache, q)
	}
}

func (s *Sources) read(q Query) (chart Chart) {
	chart.Query = q
	row := find(q.Site)
	if row.id == "" {
		chart.Problem = unknownSite(q.Site)
		return chart
	}
	timeout := webTimeout
	if row.listed != nil && row.listed(q.Query) {
		timeout = listTimeout
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	// No caller's recover covers this goroutine, and what it reads comes from strangers.
	defer func() {
		if recover() != nil {
			chart.Problem = errUnreadable
		}
	}()
	stories, err := row.read(ctx, s, q)
	stories = clean(stories)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		chart.Problem = locales.New("trending.slow")
	case err != nil:
		chart.Problem = locales.Explain(err)
	case len(stories) == 0:
		chart.Problem = errEmpty
	case row.filtered && q.Query != "":
		chart.Stories = slices.DeleteFunc(stories, func(story Story) bool { return !story.mentions(q.Query) })
	default:
		chart.Stories = stories
	}
	return chart
}
