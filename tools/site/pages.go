package site

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"remora/internal/chat"
)

const home = "index"

// entry is a page as the menu knows it.
type entry struct {
	Title string `json:"title"`
	Slug  string `json:"slug"`
	// Alias is the slug that the home page was asked to have.
	Alias  string `json:"alias,omitempty"`
	Hidden bool   `json:"hidden,omitempty"`
	// Anchors has the id of its first catalog, contact and cart section.
	Anchors  map[string]string `json:"anchors,omitempty"`
	Catalogs []string          `json:"catalogs,omitempty"`
	Sells    bool              `json:"sells,omitempty"`
}

func (e entry) file() string { return e.Slug + ".html" }

type page struct {
	entry
	Description string
	Sections    []section
	// kept marks a finished page that the call names by its title alone, as callers do to list the menu.
	kept bool
}

// layouts are the sections of a page that is only a title, by what the title means.
var layouts = map[string]string{
	"home": "hero features steps cta", "about": "about features cta", "shop": "catalog", "services": "features steps cta",
	"pricing": "pricing faq", "faq": "faq cta", "contact": "contact", "cart": "cart", "gallery": "gallery cta",
	"team": "team cta", "reviews": "testimonials cta", "dashboard": "dashboard", "": "about cta",
}

// readPages reads the call's pages, and puts each in the menu.
func (b *builder) readPages(given []json.RawMessage) ([]*page, error) {
	pages, rest := make([]*page, len(given)), make([]fields, len(given))
	for i, raw := range given {
		f := object(raw, "title")
		name := slug(strings.TrimSuffix(f.text("slug file filename path id url"), ".html"))
		if f.has("title") && f.has("name") {
			name = cmp.Or(name, slug(strings.TrimSuffix(f.text("name"), ".html")))
		}
		p := &page{entry: entry{Title: f.text("title name label"), Slug: name}}
		if p.Title == "" && name == "" {
			return nil, fmt.Errorf(`page %d has no title; a page is {"title": "…", "sections": […]}`, i+1)
		}
		b.identify(p, pages[:i])
		if slices.ContainsFunc(pages[:i], func(other *page) bool { return other.Slug == p.Slug }) {
			return nil, fmt.Errorf("two pages would be %s; give each its own slug", p.file())
		}
		pages[i], rest[i] = p, f
	}
	isHome := func(e entry) bool { return e.Slug == home }
	if !slices.ContainsFunc(b.site.Pages, isHome) && !slices.ContainsFunc(pages, func(p *page) bool { return isHome(p.entry) }) {
		pages[0].Alias, pages[0].Slug = pages[0].Slug, home
	}
	for i, p := range pages {
		if err := b.readPage(p, rest[i]); err != nil {
			return nil, fmt.Errorf("page %q: %w", chat.Clip(p.Title, 60), err)
		}
		switch at := slices.IndexFunc(b.site.Pages, func(e entry) bool { return e.Slug == p.Slug }); {
		case at >= 0 && (p.kept || !b.replaceable(p.file())):
			// The page stays as it is, so its entry does too.
		case at >= 0:
			b.planRemoval(b.site.Pages[at].Catalogs)
			b.site.Pages[at] = p.entry
		case p.Slug == home:
			b.site.Pages = slices.Insert(b.site.Pages, 0, p.entry)
		default:
			b.site.Pages = append(b.site.Pages, p.entry)
		}
	}
	if len(b.site.Pages) > mostPages {
		return nil, fmt.Errorf("a site has at most %d pages", mostPages)
	}
	return pages, nil
}

// identify finds the page that p replaces, or else names its file.
func (b *builder) identify(p *page, earlier []*page) {
	known, found := b.site.find(cmp.Or(p.Slug, p.Title))
	if !found && p.Slug != "" {
		known, found = b.site.find(p.Title)
		found = found && known.Slug == home
	}
	if found {
		p.Title, p.Slug, p.Alias, p.Hidden = cmp.Or(p.Title, known.Title), known.Slug, known.Alias, known.Hidden
		return
	}
	name := cmp.Or(p.Slug, slug(p.Title), "page")
	_, taken := b.site.find(layoutFor(name))
	taken = taken || slices.ContainsFunc(earlier, func(other *page) bool { return other.Slug == layoutFor(name) })
	switch {
	case layoutFor(name) == "home":
		p.Title, name = cmp.Or(p.Title, b.site.Words["home"]), home
	case name == "main": // its script would be main.js
		name = "main-page"
	case p.Slug == "" && !taken && strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }):
		name = cmp.Or(layoutFor(name), name)
	}
	p.Title, p.Slug = cmp.Or(p.Title, name), name
}

func (b *builder) readPage(p *page, f fields) error {
	p.Hidden = f.flag("hidden", !f.flag("nav", !p.Hidden))
	p.Description = f.text("description subtitle")
	given := f.list("sections blocks content")
	if given == nil && (f.has(lists) || f.has("type html text body email phone address")) {
		// The page is written as its own one section.
		raw, err := json.Marshal(f)
		if err != nil {
			return err
		}
		given, f = append(given, raw), nil
	}
	b.noteUnused(f, "a page")
	if old, err := b.read(p.file()); given == nil && err == nil && !b.overwrite && b.sums[p.file()] != "" && !strings.Contains(string(old), todoMarker) {
		p.kept = true
		b.note("%s was given no sections, so it stays as it is.", p.file())
		return nil
	}
	if given == nil {
		kind := cmp.Or(layoutFor(slug(p.Title)), layoutFor(p.Slug))
		for name := range strings.FieldsSeq(layouts[kind]) {
			given = append(given, json.RawMessage(`"`+name+`"`))
		}
	}
	if len(given) > mostSections {
		return fmt.Errorf("a page has at most %d sections", mostSections)
	}
	for i, raw := range given {
		s, err := b.readSection(raw, i == 0)
		if err == nil {
			s, err = b.fillWithSample(s)
		}
		if err != nil {
			return err
		}
		p.Sections = append(p.Sections, s)
	}
	b.addHeading(p)
	b.indexSections(p)
	return nil
}

// addHeading makes sure that the page opens with its main heading.
func (b *builder) addHeading(p *page) {
	switch first := &p.Sections[0]; {
	case first.Type == "html":
	case first.Type == "hero" && p.Slug == home:
		first.Title = cmp.Or(first.Title, b.site.Name)
	case first.Type == "hero":
		first.Title = cmp.Or(first.Title, p.Title)
	case p.Slug == home:
		p.Sections = slices.Insert(p.Sections, 0, section{Type: "hero", Title: b.site.Name, Subtitle: cmp.Or(p.Description, b.site.Tagline)})
	default:
		banner := section{Type: "hero", Banner: true, Title: p.Title, Subtitle: p.Description}
		if first.Sample || first.Title == "" || strings.EqualFold(first.Title, p.Title) {
			first.Title = ""
			if banner.Subtitle == "" {
				banner.Subtitle, first.Subtitle = first.Subtitle, ""
			}
		}
		p.Sections = slices.Insert(p.Sections, 0, banner)
	}
	first := &p.Sections[0]
	first.Lead = true
	if first.Title == b.site.Name && first.Buttons == nil && first.Type == "hero" {
		first.Buttons = []link{{Label: b.site.Words["start"]}}
	}
	p.Description = cmp.Or(p.Description, first.Subtitle, b.site.Tagline)
}

// indexSections gives each section an id of its own, and records what other pages need to know.
func (b *builder) indexSections(p *page) {
	taken := map[string]bool{"top": true, "site-menu": true}
	p.Anchors = map[string]string{}
	for i := range p.Sections {
		s := &p.Sections[i]
		stem := cmp.Or(s.ID, s.Type)
		s.ID = stem
		for n := 2; taken[s.ID]; n++ {
			s.ID = fmt.Sprintf("%s-%d", stem, n)
		}
		taken[s.ID] = true
		if slices.Contains([]string{"catalog", "contact", "cart"}, s.Type) && p.Anchors[s.Type] == "" {
			p.Anchors[s.Type] = s.ID
		}
		if s.Type == "catalog" {
			s.Catalog = p.Slug + "." + s.ID
			p.Catalogs = append(p.Catalogs, s.Catalog)
			p.Sells = p.Sells || s.Sells && slices.ContainsFunc(s.Items, func(it item) bool { return it.Price.Amount != nil })
		}
		if emailAddress.MatchString(s.Email) {
			b.site.Email = s.Email
		}
	}
}
