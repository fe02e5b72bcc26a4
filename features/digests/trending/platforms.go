package trending

import (
	"context"
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/internal/setting"
	"remora/locales"
)

// Settings are the sites' keys and addresses.
type Settings struct {
	YouTubeKey string `env:"YOUTUBE_API_KEY" group:"Digests" help:"Needed for YouTube's chart; creators and searches need no key. See docs/digests.md."`
	XKey       string `env:"X_BEARER_TOKEN" help:"Needed for X's trends."`

	Google     setting.URL `env:"GOOGLE_TRENDS_URL" envDefault:"https://trends.google.com" help:"The address of Google Trends."`
	HackerNews setting.URL `env:"HACKERNEWS_API_URL" envDefault:"https://hacker-news.firebaseio.com" help:"The address of Hacker News's API."`
	GitHub     setting.URL `env:"GITHUB_API_URL" envDefault:"https://api.github.com" help:"The address of GitHub's API."`
	Bluesky    setting.URL `env:"BLUESKY_API_URL" envDefault:"https://public.api.bsky.app" help:"The address of Bluesky's API."`
	Mastodon   setting.URL `env:"MASTODON_URL" envDefault:"https://mastodon.social" help:"The Mastodon server whose trends are read."`
	YouTubeAPI setting.URL `env:"YOUTUBE_API_URL" envDefault:"https://www.googleapis.com" help:"The address of YouTube's API, for its chart."`
	YouTube    setting.URL `env:"YOUTUBE_URL" envDefault:"https://www.youtube.com" help:"YouTube's address, for creators and searches."`
	X          setting.URL `env:"X_API_URL" envDefault:"https://api.x.com" help:"The address of X's API."`
	TikTok     setting.URL `env:"TIKTOK_URL" envDefault:"https://www.tiktok.com" help:"TikTok's address."`
	Instagram  setting.URL `env:"INSTAGRAM_URL" envDefault:"https://www.instagram.com" help:"Instagram's address."`
}

// sites gives the tools' schemas and the buttons of /digest, in this order.
// A test holds it and Settings to the table in docs/digests.md.
var sites = []site{
	{id: "google", name: "Google Trends", aliases: []string{"googletrends"}, hint: "a country's trends", read: google, filtered: true, regional: true},
	{id: "hackernews", name: "Hacker News", aliases: []string{"hn"}, read: hackerNews, filtered: true},
	{id: "github", name: "GitHub", read: github},
	{id: "bluesky", name: "Bluesky", read: bluesky, filtered: true},
	{id: "mastodon", name: "Mastodon", read: mastodon, filtered: true},
	{id: Feed, name: "RSS", aliases: []string{"feed", "atom"}, read: feed, parse: parseFeed},
	{
		id: "youtube", name: "YouTube", read: youtube, regional: true, video: true,
		key: func(s Settings) string { return s.YouTubeKey }, listed: func(query string) bool { return query != "" },
	},
	{
		id: "x", name: "X", aliases: []string{"twitter"}, read: xTrends, filtered: true, regional: true,
		key: func(s Settings) string { return s.XKey }, regions: xPlaces,
	},
	{id: "tiktok", name: "TikTok", read: tiktok, regional: true, video: true, listed: isCreator},
	{id: "instagram", name: "Instagram", read: instagram, video: true, parse: parseInstagram},
}

// Feed is the site whose query is the address of an RSS or Atom feed.
const Feed = "rss"

// site is a row of the table. Only id, name and read are required.
type site struct {
	id, name string
	aliases  []string
	// hint follows the id in schemas.
	hint string
	read func(context.Context, *Sources, Query) ([]Story, error)
	// parse checks the query of a site that needs one. Such a site gets no button.
	parse func(query string) (Source, error)
	// key returns the key that its chart needs. Without the key it gets no button.
	key func(Settings) string
	// listed reports whether yt-dlp reads a query, which takes longer.
	listed func(query string) bool
	// filtered means that it has no search, so a query picks from its chart.
	filtered bool
	// regional means that its chart differs by country. If regions is set, only those countries have their own.
	regional bool
	regions  map[string]int
	// video means that its stories can be downloaded.
	video bool
}

// find returns the site with an id or alias, or one whose id is empty.
func find(name string) site {
	for _, row := range sites {
		if row.id == name || slices.Contains(row.aliases, name) {
			return row
		}
	}
	return site{}
}

// IDs lists the sites.
func IDs() (ids []string) {
	for _, row := range sites {
		ids = append(ids, row.id)
	}
	return ids
}

// Choices lists the sites as a schema describes them.
func Choices() []string {
	choices := IDs()
	for i, row := range sites {
		if row.hint != "" {
			choices[i] += " (" + row.hint + ")"
		}
	}
	return choices
}

// Available lists the charts that need no query, and no key that is missing.
func (s *Sources) Available() (charts []Source) {
	for _, row := range sites {
		if row.parse == nil && (row.key == nil || row.key(s.settings) != "") {
			charts = append(charts, Source{Site: row.id})
		}
	}
	return charts
}

// unknownSite lists the sites, and feeds last.
func unknownSite(name string) locales.Text {
	known := append(slices.DeleteFunc(IDs(), func(id string) bool { return id == Feed }), Feed)
	return locales.New("trending.unknown").Code("Name", chat.Clip(name, 40)).With("Known", strings.Join(known, ", "))
}
