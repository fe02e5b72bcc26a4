package trending

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"remora/internal/chat"
)

// Unit is what a story's figure counts. Each has a sentence, under "figure.<unit>".
type Unit string

// The units.
const (
	Searches Unit = "searches"
	Points   Unit = "points"
	Stars    Unit = "stars"
	Posts    Unit = "posts"
	People   Unit = "people"
	Views    Unit = "views"
	Hourly   Unit = "hourly"
	Likes    Unit = "likes"
)

// Story is one entry of a chart.
type Story struct {
	// Title is one line of plain text. URL is a web address, or empty.
	Title, URL string
	// Note says more, where the title is only a topic or a name.
	Note   string
	Figure int64
	Unit   Unit
	// Hot means that the source says it is rising, and Video that it can be downloaded.
	Hot, Video bool
	// ID is the same each time that its source lists it.
	ID string
	// Aliases are hashes of its addresses and title, by which other sources' stories are known to be the same.
	Aliases []string

	related   []string
	published time.Time
	words     []string // sorted
}

// Hash shortens a text to a key that is as good as unique among one chat's stories.
func Hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:6])
}

// clean makes what strangers wrote safe to show, and ready to compare.
func clean(stories []Story) []Story {
	var kept []Story
	for _, s := range stories {
		s.Title, s.Note, s.URL = oneLine(s.Title), oneLine(s.Note), webURL(s.URL)
		s.ID = cmp.Or(s.ID, s.URL, s.Title)
		if s.Title == "" || slices.ContainsFunc(kept, func(k Story) bool { return k.ID == s.ID }) {
			continue
		}
		words := wordsOf(s.Title)
		if len(words) > 0 {
			s.Aliases = []string{Hash(strings.Join(words, ""))}
		}
		for _, address := range append(s.related, s.URL) {
			if page := samePage(address); page != "" {
				s.Aliases = append(s.Aliases, Hash(page))
			}
		}
		slices.Sort(words)
		s.words = slices.Compact(words)
		kept = append(kept, s)
		if len(kept) == Depth {
			break
		}
	}
	return kept
}

func oneLine(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) || unicode.IsControl(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
	return chat.Clip(strings.Join(strings.Fields(text), " "), 300)
}

// linkSafe encodes what could end a Markdown link.
var linkSafe = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "<", "%3C", ">", "%3E", `\`, "%5C", `"`, "%22", "`", "%60", "|", "%7C")

func webURL(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || len(address) > 1000 {
		return ""
	}
	return linkSafe.Replace(u.String())
}

// samePage drops the parts of an address that differ between links to one page.
func samePage(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	query := u.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool {
		return strings.HasPrefix(name, "utm_") || name == "ref" || name == "fbclid"
	})
	return strings.TrimPrefix(strings.ToLower(u.Host), "www.") + strings.TrimSuffix(u.Path, "/") + "?" + query.Encode()
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
}

func (s Story) mentions(query string) bool {
	text := strings.ToLower(s.Title + " " + s.Note)
	words := wordsOf(text)
	// Scripts without spaces have no words to compare.
	return !slices.ContainsFunc(wordsOf(query), func(word string) bool {
		return !slices.Contains(words, word) && (len(word) < 4 || !strings.Contains(text, word))
	})
}

// Same reports whether two sources' stories are one: they lead to one page, or their titles nearly agree.
func (s Story) Same(other Story) bool {
	if slices.ContainsFunc(s.Aliases, func(alias string) bool { return slices.Contains(other.Aliases, alias) }) {
		return true
	}
	shared := 0
	for _, word := range s.words {
		if _, found := slices.BinarySearch(other.words, word); found {
			shared++
		}
	}
	return shared >= 4 && 10*shared >= 7*(len(s.words)+len(other.words)-shared)
}
