package site

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"html/template"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"remora/internal/chat"
)

type link struct {
	Label string
	// To is as the caller wrote it, and Href is where that safely leads.
	To   string
	Href template.URL
}

var (
	emailAddress = regexp.MustCompile(`^[\pL\d._+'-]+@[\pL\d-]+(\.[\pL\d-]+)+$`)
	domain       = regexp.MustCompile(`^([\w-]+\.)+[a-z]{2,}(/|$)`)
	imageFile    = regexp.MustCompile(`(?i)\.(png|jpe?g|gif|webp|avif|svg)$`)
)

func (b *builder) readButtons(f fields) (links []link) {
	for _, raw := range slices.Concat(f.list(buttons), f.list("secondarycta secondary cta2")) {
		button := object(raw, "label")
		l := link{Label: button.text("label text title name"), To: button.text("href url link to page")}
		if l.To == "" {
			l.To = f.text("href link url ctahref ctalink ctaurl buttonhref buttonlink buttonurl")
		}
		l.Label = cmp.Or(l.Label, l.To)
		if l.Label != "" {
			links = append(links, l)
		}
	}
	return links
}

// resolveLinks points a page's buttons at their targets, now that all pages are known.
func (b *builder) resolveLinks(p *page) {
	for i, s := range p.Sections {
		usual := b.site.anchor("contact", "catalog")
		if s.Type == "hero" {
			usual = b.site.anchor("catalog", "contact")
		}
		if usual == "" && i+1 < len(p.Sections) {
			usual = "#" + url.PathEscape(p.Sections[i+1].ID)
		}
		point := func(l *link) {
			if e, ok := b.site.find(l.Label); ok && l.To == "" {
				l.To = e.Slug
			}
			l.Href = template.URL(cmp.Or(b.href(p, l.To), usual, home+".html"))
		}
		for j := range s.Buttons {
			point(&s.Buttons[j])
		}
		for j := range s.Items {
			point(&s.Items[j].Button)
		}
	}
}

// href returns "" for a target that is missing or unsafe.
func (b *builder) href(p *page, to string) string {
	name, fragment, _ := strings.Cut(to, "#")
	if fragment != "" {
		fragment = "#" + url.PathEscape(slug(fragment))
	}
	u, err := url.Parse(to)
	known, found := b.site.find(strings.TrimSuffix(name, ".html"))
	switch {
	case to == "" || to == "#":
		return ""
	case err == nil && slices.Contains([]string{"http", "https", "mailto", "tel", "sms"}, u.Scheme):
		return u.String()
	case emailAddress.MatchString(to):
		return "mailto:" + to
	case name == "":
		here := slices.ContainsFunc(p.Sections, func(s section) bool { return s.ID == slug(to) })
		if other, ok := b.site.find(to); ok && !here {
			return url.PathEscape(other.file())
		}
		return fragment
	case found:
		return url.PathEscape(known.file()) + fragment
	case name == "/":
		return home + ".html" + fragment
	case err != nil || u.Scheme != "" || u.Host != "" || strings.Contains(to, `\`):
		b.note("The link %q is not a page or a web address, so it was left out.", chat.Clip(to, 60))
		return ""
	case b.exists(name):
		return (&url.URL{Path: path.Clean("./" + name)}).String() + fragment
	case domain.MatchString(to) && path.Ext(name) != ".html":
		return "https://" + u.String()
	}
	file := slug(strings.TrimSuffix(name, ".html")) + ".html"
	b.note("A button leads to %s, which the site does not have yet.", file)
	return url.PathEscape(file) + fragment
}

// picture returns an image's address within the site, and the icon that stands in without one.
func (b *builder) picture(f fields) (string, template.HTML) {
	symbol := icon(f.text("icon emoji"))
	given := object(f.take(images, nil), "src").text("src url path")
	if given == "" || icon(given) != "" {
		return "", cmp.Or(symbol, icon(given))
	}
	if strings.Contains(given, "//") {
		b.note("Images from the web are not used, since the site asks nothing of other hosts. Save them in the workspace and give their paths.")
		return "", symbol
	}
	name := path.Clean(given)
	if !imageFile.MatchString(name) || !b.exists(name) {
		content, err := readFile(b.ws, given)
		if err != nil || !imageFile.MatchString(name) {
			b.note("%q is not a PNG, JPEG, GIF, WebP, AVIF or SVG file of up to %d MB in the workspace, so a pattern stands in.", chat.Clip(given, 80), mostBytes>>20)
			return "", symbol
		}
		sum, ext := sha256.Sum256(content), path.Ext(name)
		name = fmt.Sprintf("images/%s-%x%s", slug(strings.TrimSuffix(path.Base(name), ext)), sum[:3], strings.ToLower(ext))
		b.copies[name] = given
	}
	return (&url.URL{Path: name}).String(), symbol
}

// script returns JavaScript that gives a value to a name. JSON's escapes keep any text inert.
func script(name string, value any) ([]byte, error) {
	data, err := json.MarshalIndent(value, "", "  ")
	return fmt.Appendf(nil, "%s = %s;\n", name, data), err
}
