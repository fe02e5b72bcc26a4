package site

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

const dataFile, dataName = "data/site.js", "window.SITE"

// siteData is data/site.js. Pages draw their header and footer from it, and a later call starts from it.
type siteData struct {
	Name     string `json:"name"`
	Tagline  string `json:"tagline"`
	Footer   string `json:"footer"`
	Lang     string `json:"lang"`
	Dir      string `json:"dir"`
	Theme    string `json:"theme"`
	Currency string `json:"currency"`
	// Key keeps apart the carts of sites that share an origin.
	Key     string            `json:"key"`
	Email   string            `json:"email"`
	FormURL string            `json:"formUrl"`
	Pages   []entry           `json:"pages"`
	Words   map[string]string `json:"words"`
}

func (s siteData) base() string {
	base, _, _ := strings.Cut(s.Lang, "-")
	return base
}

// find looks a page up by its slug, and then by its title.
func (s siteData) find(name string) (entry, bool) {
	key := slug(name)
	at := slices.IndexFunc(s.Pages, func(e entry) bool { return key != "" && (e.Slug == key || e.Alias == key) })
	if at < 0 {
		at = slices.IndexFunc(s.Pages, func(e entry) bool {
			return e.Title == name || key != "" && slug(e.Title) == key || e.Slug == home && layoutFor(key) == "home"
		})
	}
	if at < 0 {
		return entry{}, false
	}
	return s.Pages[at], true
}

// anchor returns the address of a section of the first of these types that the site has.
func (s siteData) anchor(types ...string) string {
	for _, kind := range types {
		for _, e := range s.Pages {
			if id := e.Anchors[kind]; id != "" {
				return url.PathEscape(e.file()) + "#" + url.PathEscape(id)
			}
		}
	}
	return ""
}

// configure lays the call's settings over those of the site that is there.
func (b *builder) configure(in input, chatLanguage string) error {
	s := &b.site
	err := b.load()
	if err != nil && !in.Overwrite {
		return fmt.Errorf("%s is not as this tool wrote it (%w), so the site's pages are unknown. Mend it, or call again with every page and overwrite: true", b.path(dataFile), err)
	}
	if err != nil {
		*s = siteData{}
	}
	b.overwrite = in.Overwrite
	s.Pages = slices.DeleteFunc(s.Pages, func(e entry) bool { return e.Slug != slug(e.Slug) || !b.exists(e.file()) })
	s.Name = strings.TrimSpace(in.Name)
	if s.Name == "" {
		return errors.New("the site needs a name")
	}
	s.Tagline, s.Footer = cmp.Or(in.Tagline, s.Tagline), cmp.Or(in.Footer, s.Footer)
	s.Currency = cmp.Or(strings.TrimSpace(in.Currency), s.Currency)
	s.Theme = cmp.Or(in.Theme, s.Theme, "auto")
	s.Key = cmp.Or(s.Key, slug(b.dir+" "+s.Name))
	before := s.Lang
	if s.Lang, s.Dir, err = parseLanguage(cmp.Or(in.Lang, s.Lang, likelyLanguage(in, chatLanguage))); err != nil {
		return err
	}
	b.language = languages()[s.base()]
	if b.language == nil {
		b.language = languages()["en"]
		b.note("The site's own words are in English: translate \"words\" in %s.", dataFile)
	}
	if s.Lang != before || s.Words == nil {
		s.Words = map[string]string{}
	}
	for key, word := range b.language.Words {
		s.Words[key] = cmp.Or(s.Words[key], word)
	}
	return nil
}

func (b *builder) load() error {
	if !b.exists(dataFile) {
		return nil
	}
	content, err := b.read(dataFile)
	if err != nil {
		return err
	}
	_, value, _ := bytes.Cut(content, []byte("="))
	in := json.NewDecoder(bytes.NewReader(value))
	in.DisallowUnknownFields()
	return in.Decode(&b.site)
}
