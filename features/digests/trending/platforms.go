package trending

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/locales"
)

type platform struct {
	id, name string
	read     func(context.Context, *Sources, Query) ([]Story, error)
	// key is the variable that its own chart needs.
	key string
	// filtered platforms have no search, so a query picks from their chart.
	filtered, video bool
}

var platforms = []platform{
	{id: "google", name: "Google Trends", read: google, filtered: true},
	{id: "hackernews", name: "Hacker News", read: hackerNews, filtered: true},
	{id: "github", name: "GitHub", read: github},
	{id: "bluesky", name: "Bluesky", read: bluesky, filtered: true},
	{id: "mastodon", name: "Mastodon", read: mastodon, filtered: true},
	{id: "youtube", name: "YouTube", read: youtube, key: youtubeKey, video: true},
	{id: "x", name: "X", read: xTrends, key: xKey, filtered: true},
	{id: "tiktok", name: "TikTok", read: tiktok, video: true},
	{id: "instagram", name: "Instagram", read: instagram, video: true},
	{id: "rss", name: "RSS", read: feed},
}

var defaultURLs = map[string]string{
	"GOOGLE_TRENDS_URL":  "https://trends.google.com",
	"HACKERNEWS_API_URL": "https://hacker-news.firebaseio.com",
	"GITHUB_API_URL":     "https://api.github.com",
	"BLUESKY_API_URL":    "https://public.api.bsky.app",
	"MASTODON_URL":       "https://mastodon.social",
	"YOUTUBE_API_URL":    "https://www.googleapis.com",
	"YOUTUBE_URL":        "https://www.youtube.com",
	"X_API_URL":          "https://api.x.com",
	"TIKTOK_URL":         "https://www.tiktok.com",
	"INSTAGRAM_URL":      "https://www.instagram.com",
}

// URLSettings lists the variables that move a source to another address.
func URLSettings() []string { return slices.Sorted(maps.Keys(defaultURLs)) }

func find(id string) (platform, bool) {
	i := slices.IndexFunc(platforms, func(p platform) bool { return p.id == id })
	if i < 0 {
		return platform{}, false
	}
	return platforms[i], true
}

func unknownPlatform(name string) locales.Text {
	var ids []string
	for _, p := range platforms {
		ids = append(ids, p.id)
	}
	return locales.New("trending.unknown").Code("Name", chat.Clip(name, 40)).With("Known", strings.Join(ids, ", "))
}

// Regional reports whether a source differs from country to country.
func Regional(source Source) bool {
	return source.Platform == "google" || source.Platform == "x" ||
		source.Query == "" && (source.Platform == "youtube" || source.Platform == "tiktok")
}

// HasVideos reports whether a source's stories can be downloaded.
func HasVideos(source Source) bool {
	p, _ := find(source.Platform)
	return p.video
}

func regionOf(source Source, region string) string {
	if !Regional(source) || source.Platform == "x" && xPlaces[region] == 0 {
		return ""
	}
	return cmp.Or(region, "US")
}

// Name labels a source in any language.
func Name(source Source) string {
	p, _ := find(source.Platform)
	if u, err := url.Parse(source.Query); err == nil && p.id == "rss" {
		return chat.Clip(strings.TrimPrefix(u.Hostname(), "www."), 40)
	} else if source.Query != "" {
		return p.name + " · " + chat.Clip(source.Query, 30)
	}
	return p.name
}

var (
	aliases = map[string]string{"hn": "hackernews", "twitter": "x", "googletrends": "google", "feed": "rss", "atom": "rss"}
	handle  = regexp.MustCompile(`^@?[\pL\pN_][\pL\pN_.-]*$`)
	// profile matches a creator's page, giving the site and the name.
	profile = regexp.MustCompile(`^(?:https?://)?(?:www\.|m\.)?(youtube|tiktok|instagram)\.com/(@[^/?#]+|channel/[\w-]+|[\w.]+/?(?:$|\?))`)
)

// ParseSource checks a source and spells it in the one way that the cache knows it by.
// With no platform, a creator's or a feed's address decides.
func ParseSource(name, query string) (Source, error) {
	name, query = strings.ToLower(strings.NewReplacer(" ", "", "_", "").Replace(name)), strings.Join(strings.Fields(query), " ")
	name = cmp.Or(aliases[name], name)
	if match := profile.FindStringSubmatch(query); match != nil && (name == "" || name == match[1]) {
		creator, _ := url.PathUnescape(strings.TrimRight(match[2], "/?"))
		if match[1] != "instagram" && !isCreator(creator) {
			return Source{}, locales.New("trending.bad_creator")
		}
		name, query = match[1], creator
	}
	source := Source{Platform: cmp.Or(name, "rss"), Query: query}
	if _, known := find(source.Platform); !known {
		return source, unknownPlatform(name)
	}
	switch {
	case source.Platform == "rss":
		return parseFeed(query)
	case source.Platform == "instagram":
		source.Query = "@" + strings.TrimPrefix(query, "@")
		if !handle.MatchString(query) {
			return source, locales.New("trending.bad_creator")
		}
	case len(query) > 200:
		return source, locales.New("trending.long_query")
	case HasVideos(source) && strings.Contains(query, "://"):
		return source, locales.New("trending.bad_creator")
	}
	return source, nil
}

func parseFeed(address string) (Source, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || webURL(address) == "" || !strings.ContainsAny(u.Host, ".:") {
		return Source{}, locales.New("trending.bad_feed")
	}
	return Source{Platform: "rss", Query: address}, nil
}

var channelID = regexp.MustCompile(`^channel/[\w-]+$`)

func isCreator(query string) bool {
	return strings.HasPrefix(query, "@") && handle.MatchString(query) || channelID.MatchString(query)
}

// listed reports whether a source is read by Sources.List.
func listed(source Source) bool {
	return source.Platform == "youtube" && source.Query != "" || source.Platform == "tiktok" && isCreator(source.Query)
}
