package ooxml

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Prefixes of namespaces and of content types.
const (
	Schemas       = "http://schemas.openxmlformats.org/"
	Relationships = Schemas + "officeDocument/2006/relationships"
	ContentType   = "application/vnd.openxmlformats-officedocument."
)

// XML is markup, as opposed to text.
type XML string

// F formats markup. A string among the arguments is escaped; XML is not.
func F(format string, args ...any) XML {
	escaped := slices.Clone(args)
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			var out strings.Builder
			_ = xml.EscapeText(&out, []byte(text)) // a Builder does not fail
			escaped[i] = out.String()
		}
	}
	return XML(fmt.Sprintf(format, escaped...))
}

// Either returns yes if the condition holds, and otherwise no.
func Either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// If returns the markup if the condition holds.
func If(condition bool, markup XML) XML { return Either(condition, markup, "") }

// Each joins the markup of each item.
func Each[T any](items []T, markup func(T) XML) XML {
	var all strings.Builder
	for _, item := range items {
		all.WriteString(string(markup(item)))
	}
	return XML(all.String())
}

// Index returns an item's place in a list that markup refers to by number, such as the styles. A new item is added first.
func Index[T comparable](list *[]T, item T) int {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
	return slices.Index(*list, item)
}

// Builder gathers markup.
type Builder struct{ text strings.Builder }

// Add appends what F would return.
func (b *Builder) Add(format string, args ...any) { b.text.WriteString(string(F(format, args...))) }

// XML returns all that was added.
func (b *Builder) XML() XML { return XML(b.text.String()) }

// Writer writes a package, a part at a time. Close reports the first failure.
type Writer struct {
	archive *zip.Writer
	current io.Writer
	types   Builder
	links   map[string][]XML
	err     error
}

// NewWriter starts a package whose document will be the part named main.
func NewWriter(out io.Writer, main string) *Writer {
	w := &Writer{archive: zip.NewWriter(out), links: map[string][]XML{}}
	w.Link("", "officeDocument", main)
	return w
}

// Part starts an XML part, whose content type is given without the ContentType prefix.
func (w *Writer) Part(name, kind string, markup XML) {
	w.types.Add(`<Override PartName="/%s" ContentType="%s"/>`, name, ContentType+kind)
	w.begin(name, xml.Header+markup)
}

// File adds a part that is not XML.
func (w *Writer) File(name, mime string, content []byte) {
	w.types.Add(`<Override PartName="/%s" ContentType="%s"/>`, name, mime)
	w.begin(name, XML(content))
}

// SetTitle records the title that file managers show.
func (w *Writer) SetTitle(title string) {
	const name = "docProps/core.xml"
	w.link("", Schemas+"package/2006/relationships/metadata/core-properties", name, "")
	w.File(name, "application/vnd.openxmlformats-package.core-properties+xml", []byte(xml.Header+F(
		`<cp:coreProperties xmlns:cp="%spackage/2006/metadata/core-properties" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>%s</dc:title></cp:coreProperties>`,
		Schemas, fmt.Sprintf("%.200s", title))))
}

func (w *Writer) begin(name string, content XML) {
	if w.err == nil {
		w.current, w.err = w.archive.Create(name)
	}
	w.Append(content)
}

// Append continues the newest part.
func (w *Writer) Append(markup XML) {
	if w.err == nil {
		_, w.err = io.WriteString(w.current, string(markup))
	}
}

// Link relates one part to another, and returns the link's id.
func (w *Writer) Link(from, kind, to string) string {
	target, _ := filepath.Rel(path.Dir(from), to) // both are relative to the package
	return w.link(from, Relationships+"/"+kind, target, "")
}

// Hyperlink relates a part to a web address, and returns the link's id.
func (w *Writer) Hyperlink(from, address string) string {
	return w.link(from, Relationships+"/hyperlink", address, ` TargetMode="External"`)
}

func (w *Writer) link(from, kind, target string, mode XML) string {
	id := fmt.Sprint("rId", len(w.links[from])+1)
	w.links[from] = append(w.links[from], F(`<Relationship Id="%s" Type="%s" Target="%s"%s/>`, id, kind, target, mode))
	return id
}

// Close finishes the package.
func (w *Writer) Close() error {
	for _, from := range slices.Sorted(maps.Keys(w.links)) {
		w.begin(linksPart(from), xml.Header+`<Relationships xmlns="`+Schemas+`package/2006/relationships">`)
		for _, link := range w.links[from] {
			w.Append(link)
		}
		w.Append(`</Relationships>`)
	}
	w.begin("[Content_Types].xml", xml.Header+`<Types xmlns="`+Schemas+`package/2006/content-types">`+
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>`+
		`<Default Extension="xml" ContentType="application/xml"/>`+w.types.XML()+`</Types>`)
	return cmp.Or(w.err, w.archive.Close())
}
