package trending

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"remora/internal/chat"
	"remora/locales"
)

// Source is a site, narrowed by a feed's address, a creator or a search. Tools and stored digests call the site "platform".
type Source struct {
	Site  string `json:"platform"`
	Query string `json:"query,omitempty" jsonschema:"a feed's URL, an @creator, or words to search for"`
}

// Descriptions lists the sites for a model.
func (Source) Descriptions() map[string]string {
	choices := Choices()
	last := len(choices) - 1
	return map[string]string{"platform": strings.Join(choices[:last], ", ") + " or " + choices[last]}
}

// IsFeed reports whether the query is an address, which a person or a model chose.
func (s Source) IsFeed() bool { return s.Site == Feed }

// HasVideos reports whether the source's stories can be downloaded.
func (s Source) HasVideos() bool { return find(s.Site).video }

// Regional reports whether the source differs by country. A chart may; a search or a creator does not.
func (s Source) Regional() bool {
	row := find(s.Site)
	return row.regional && (row.filtered || s.Query == "")
}

// in returns the source as it is read for a country.
func (s Source) in(region string) Query {
	regions := find(s.Site).regions
	if !s.Regional() || regions != nil && regions[region] == 0 {
		return Query{Source: s}
	}
	return Query{s, cmp.Or(region, "US")}
}

// Name labels the source in any language.
func (s Source) Name() string {
	if u, err := url.Parse(s.Query); err == nil && s.IsFeed() {
		return chat.Clip(strings.TrimPrefix(u.Hostname(), "www."), 40)
	} else if s.Query != "" {
		return find(s.Site).name + " · " + chat.Clip(s.Query, 30)
	}
	return find(s.Site).name
}

var (
	handle    = regexp.MustCompile(`^@?[\pL\pN_][\pL\pN_.-]*$`)
	channelID = regexp.MustCompile(`^channel/[\w-]+$`)
	// profile matches a creator's page, giving the site and the name.
	profile = regexp.MustCompile(`^(?:https?://)?(?:www\.|m\.)?(youtube|tiktok|instagram)\.com/(@[^/?#]+|channel/[\w-]+|[\w.]+/?(?:$|\?))`)
)

// ParseSource checks a source and spells it in the one way that the cache knows it by.
// With no site, a creator's or a feed's address decides.
func ParseSource(name, query string) (Source, error) {
	name = strings.ToLower(strings.NewReplacer(" ", "", "_", "").Replace(name))
	query = strings.Join(strings.Fields(query), " ")
	if match := profile.FindStringSubmatch(query); match != nil && (name == "" || find(name).id == match[1]) {
		creator, _ := url.PathUnescape(strings.TrimRight(match[2], "/?"))
		if match[1] != "instagram" && !isCreator(creator) {
			return Source{}, locales.New("trending.bad_creator")
		}
		name, query = match[1], creator
	}
	row := find(cmp.Or(name, Feed))
	switch {
	case row.id == "":
		return Source{}, unknownSite(name)
	case row.parse != nil:
		return row.parse(query)
	case len(query) > 200:
		return Source{}, locales.New("trending.long_query")
	case row.video && strings.Contains(query, "://"):
		return Source{}, locales.New("trending.bad_creator")
	}
	return Source{row.id, query}, nil
}

func isCreator(query string) bool {
	return strings.HasPrefix(query, "@") && handle.MatchString(query) || channelID.MatchString(query)
}
