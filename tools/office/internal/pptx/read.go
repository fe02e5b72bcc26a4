package pptx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remora/tools/office/internal/rich"
	"remora/tools/office/ooxml"
)

// mostRead bounds the bytes of text taken from a deck, and mostParts the parts parsed for it.
const mostRead, mostParts = 10_000_000, 10_000

type reader struct {
	ctx   context.Context
	pkg   *ooxml.Package
	links ooxml.Links
	parts int
	out   strings.Builder
	err   error
}

// Read returns a deck as Markdown.
func Read(ctx context.Context, pkg *ooxml.Package) (string, error) {
	r := &reader{ctx: ctx, pkg: pkg}
	links, err := pkg.Links(pkg.Main)
	slides := r.tree(pkg.Main).Child("sldIdLst").Children()
	r.add(fmt.Sprintf("Slides: %d", len(slides)))
	for i, entry := range slides {
		part := links[entry.LinkID()].Target
		slide := r.tree(part)
		if err = cmp.Or(err, r.err); err != nil {
			break
		}
		r.links, err = pkg.Links(part)
		heading := fmt.Sprint("## Slide ", i+1)
		if slide.Attr("show") == "0" {
			heading += " (hidden)"
		}
		for _, shape := range slide.All("sp") {
			if isTitle(shape) {
				heading += ": " + strings.Join(strings.Fields(paragraphs(shape, false)), " ")
			}
		}
		r.add(heading)
		r.shapes(slide.Child("cSld", "spTree"))
		for _, shape := range r.tree(r.links.OfType("notesSlide")).All("sp") {
			if text := paragraphs(shape, false); text != "" && placeholderOf(shape).Attr("type") == "body" {
				r.add("Notes: " + text)
			}
		}
	}
	return strings.TrimSpace(r.out.String()), cmp.Or(err, r.err)
}

func (r *reader) add(block string) {
	if block != "" {
		r.out.WriteString(block + "\n\n")
	}
}

func (r *reader) tree(part string) (tree *ooxml.Node) {
	r.parts++
	if r.parts > mostParts || r.out.Len() > mostRead {
		r.err = errors.New("the deck is too large: the limits are 10,000 parts and 10 MB of text")
	}
	if r.err = cmp.Or(r.err, r.ctx.Err()); r.err == nil {
		tree, r.err = r.pkg.Tree(part)
	}
	return tree
}

func placeholderOf(shape *ooxml.Node) *ooxml.Node { return shape.Child("nvSpPr", "nvPr", "ph") }

func isTitle(shape *ooxml.Node) bool {
	return slices.Contains([]string{"title", "ctrTitle"}, placeholderOf(shape).Attr("type"))
}

func (r *reader) shapes(parent *ooxml.Node) {
	for _, node := range parent.Children() {
		switch node.Name {
		case "sp":
			if kind := placeholderOf(node).Attr("type"); !isTitle(node) && kind != "sldNum" {
				r.add(paragraphs(node, placeholderOf(node) != nil && (kind == "" || kind == "body")))
			}
		case "pic":
			about := node.Child("nvPicPr", "cNvPr")
			r.add("![" + cmp.Or(about.Attr("descr"), about.Attr("name")) + "]")
		case "tbl":
			var rows [][]string
			for _, row := range node.All("tr") {
				rows = append(rows, rich.Map(row.All("tc"), func(cell *ooxml.Node) string { return paragraphs(cell, false) }))
			}
			r.add(rich.MarkdownTable(rows))
		case "chart":
			r.chart(r.tree(r.links[node.LinkID()].Target).Child("chart"))
		case "relIds": // SmartArt
			r.add(paragraphs(r.tree(r.links[node.Attr("dm")].Target), true))
		case "Fallback":
		default:
			r.shapes(node)
		}
	}
}

func paragraphs(shape *ooxml.Node, bulleted bool) string {
	var lines []string
	for _, p := range shape.All("p") {
		var line strings.Builder
		for _, run := range p.Children() {
			line.WriteString(run.Child("t").Text())
			if run.Name == "br" {
				line.WriteString("\n")
			}
		}
		text, properties := strings.TrimSpace(line.String()), p.Child("pPr")
		if text == "" {
			continue
		}
		if bulleted && properties.Child("buNone") == nil || properties.Child("buChar") != nil || properties.Child("buAutoNum") != nil {
			text = strings.Repeat("  ", min(max(properties.Int("lvl"), 0), 8)) + "- " + text
		}
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n")
}

// chart gives a chart's saved values, a series a row.
func (r *reader) chart(chart *ooxml.Node) {
	points := func(data *ooxml.Node) (values []string) {
		for _, point := range data.All("pt") {
			if at := point.Int("idx"); at >= 0 && at < 1000 {
				values = append(values, make([]string, max(at+1-len(values), 0))...)
				values[at] = strings.TrimSpace(point.Child("v").Text() + " " + values[at])
			}
		}
		return values
	}
	var rows [][]string
	for i, series := range chart.All("ser") {
		if i == 0 {
			rows = append(rows, append([]string{""}, points(cmp.Or(series.Child("cat"), series.Child("xVal")))...))
		}
		rows = append(rows, append([]string{strings.Join(points(series.Child("tx")), " ")}, points(cmp.Or(series.Child("val"), series.Child("yVal")))...))
	}
	r.add(strings.TrimSpace("Chart: " + paragraphs(chart.Child("title"), false)))
	r.add(rich.MarkdownTable(rows))
}
