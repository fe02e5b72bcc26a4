package trending

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	dom "golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"remora/locales"
)

// document is RSS 2, RSS 1 or Atom. A tag without a namespace matches in any, hence the lists.
type document struct {
	XMLName xml.Name
	Channel []entry `xml:"channel>item"`
	Items   []entry `xml:"item"`
	Entries []entry `xml:"entry"`
}

type entry struct {
	Titles       []element `xml:"title"`
	Links        []element `xml:"link"`
	Descriptions []element `xml:"description"`
	GUID         string    `xml:"guid"`
	ID           string    `xml:"id"`
	PubDate      string    `xml:"pubDate"`
	Published    string    `xml:"published"`
	Updated      string    `xml:"updated"`
	Date         string    `xml:"date"`
	// Google Trends' own.
	Traffic string `xml:"approx_traffic"`
	News    []struct {
		Title string `xml:"news_item_title"`
		URL   string `xml:"news_item_url"`
	} `xml:"news_item"`
}

type element struct {
	XMLName xml.Name
	Text    string `xml:",chardata"`
	Inner   string `xml:",innerxml"`
	Type    string `xml:"type,attr"`
	Rel     string `xml:"rel,attr"`
	Href    string `xml:"href,attr"`
}

// getFeed also returns the address that the entries' links are relative to.
func getFeed(ctx context.Context, client *http.Client, address string) ([]entry, *url.URL, error) {
	body, base, err := get(ctx, client, address)
	if err != nil {
		return nil, nil, err
	}
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(body), unicode.BOMOverride(transform.Nop)))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	decoder.CharsetReader = func(label string, in io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return in, nil // BOMOverride has already decoded it.
		}
		return charset.NewReaderLabel(label, in)
	}
	var doc document
	err = decoder.Decode(&doc)
	entries := slices.Concat(doc.Channel, doc.Items, doc.Entries)
	switch {
	case !slices.Contains([]string{"rss", "RDF", "feed"}, doc.XMLName.Local):
		return nil, nil, locales.New("trending.not_feed")
	case err != nil && len(entries) == 0:
		// Entries before a fault are still good.
		return nil, nil, errUnreadable
	}
	return entries, base, nil
}

func (e entry) title() string {
	for _, title := range e.Titles {
		switch space := title.XMLName.Space; {
		case strings.Contains(space, "mrss") || strings.Contains(space, "itunes"):
		case title.Type == "xhtml":
			return textOf(title.Inner)
		case title.Type == "html":
			return textOf(title.Text)
		case strings.TrimSpace(title.Text) != "":
			return html.UnescapeString(title.Text)
		}
	}
	// Microblogs' entries have no title.
	if len(e.Descriptions) > 0 {
		return textOf(e.Descriptions[0].Text)
	}
	return ""
}

func textOf(markup string) string {
	var text strings.Builder
	for tokens := dom.NewTokenizer(strings.NewReader(markup)); tokens.Next() != dom.ErrorToken; {
		if token := tokens.Token(); token.Type == dom.TextToken {
			text.WriteString(token.Data)
		} else if token.Data == "p" || token.Data == "br" {
			text.WriteByte(' ')
		}
	}
	return text.String()
}

func (e entry) link(base *url.URL) string {
	for _, link := range e.Links {
		address := strings.TrimSpace(cmp.Or(link.Href, link.Text))
		if u, err := base.Parse(address); err == nil && address != "" && (link.Rel == "" || link.Rel == "alternate") {
			u.User = nil
			return u.String()
		}
	}
	return e.GUID
}

func (e entry) date() time.Time {
	text := strings.TrimSpace(cmp.Or(e.PubDate, e.Published, e.Date, e.Updated))
	for _, layout := range []string{time.RFC3339, "Mon, 2 Jan 2006 15:04:05 -0700", "Mon, 2 Jan 2006 15:04:05 MST", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t
		}
	}
	return time.Time{}
}

func parseFeed(address string) (Source, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || webURL(address) == "" || !strings.ContainsAny(u.Host, ".:") {
		return Source{}, locales.New("trending.bad_feed")
	}
	return Source{Feed, address}, nil
}

func feed(ctx context.Context, s *Sources, q Query) ([]Story, error) {
	entries, base, err := getFeed(ctx, s.guarded, q.Query)
	var stories []Story
	for _, e := range entries {
		story := Story{Title: e.title(), URL: e.link(base), published: e.date()}
		story.ID = strings.TrimSpace(cmp.Or(e.GUID, e.ID, story.URL+story.Title))
		stories = append(stories, story)
	}
	// Some feeds list their oldest first.
	if n := len(stories); n > 1 && !stories[0].published.IsZero() && stories[0].published.Before(stories[n-1].published) {
		slices.SortStableFunc(stories, func(a, b Story) int { return b.published.Compare(a.published) })
	}
	return stories, err
}

func google(ctx context.Context, s *Sources, q Query) ([]Story, error) {
	entries, _, err := getFeed(ctx, s.client, string(s.settings.Google)+"/trending/rss?geo="+url.QueryEscape(q.Region))
	var stories []Story
	for _, e := range entries {
		topic := e.title()
		story := Story{ID: topic, Title: topic, URL: "https://www.google.com/search?q=" + url.QueryEscape(topic), Figure: traffic(e.Traffic), Unit: Searches}
		for _, news := range e.News {
			story.related = append(story.related, news.URL)
		}
		if len(e.News) > 0 {
			story.Note = html.UnescapeString(e.News[0].Title)
			story.URL = cmp.Or(webURL(e.News[0].URL), story.URL)
		}
		stories = append(stories, story)
	}
	// The feed is in order of time.
	return byFigure(stories), err
}

// traffic reads display text such as "20,000+" or "2M+".
func traffic(text string) int64 {
	digits := strings.NewReplacer("K", "000", "M", "000000", ",", "", ".", "", " ", "", "\u00a0", "", "+", "").Replace(text)
	n, _ := strconv.ParseInt(strings.TrimSpace(digits), 10, 64)
	return n
}

func byFigure(stories []Story) []Story {
	slices.SortStableFunc(stories, func(a, b Story) int { return cmp.Compare(b.Figure, a.Figure) })
	return stories
}
