package docx

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"remora/tools/office/internal/rich"
	"remora/tools/office/ooxml"
)

type reader struct {
	links  ooxml.Links
	styles map[string]*ooxml.Node
	// levels are each list's definitions, and counts its items so far.
	levels map[string][]*ooxml.Node
	counts map[string]*[mostLevels]int
	// boxes are the text boxes met in the present paragraph.
	boxes []*ooxml.Node
}

// Read returns a document as Markdown, with tracked changes accepted.
func Read(pkg *ooxml.Package) (string, error) {
	main, err1 := pkg.Tree(pkg.Main)
	links, err2 := pkg.Links(pkg.Main)
	styles, err3 := pkg.Tree(links.OfType("styles"))
	lists, err4 := pkg.Tree(links.OfType("numbering"))
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return "", err
	}
	r := &reader{links: links, styles: map[string]*ooxml.Node{}, levels: map[string][]*ooxml.Node{}, counts: map[string]*[mostLevels]int{}}
	for _, style := range styles.All("style") {
		r.styles[style.Attr("styleId")] = style
	}
	definitions := map[string][]*ooxml.Node{}
	for _, definition := range lists.All("abstractNum") {
		definitions[definition.Attr("abstractNumId")] = definition.All("lvl")
	}
	for _, list := range lists.All("num") {
		r.levels[list.Attr("numId")] = definitions[value(list, "abstractNumId")]
	}
	blocks := r.blocks(main.Child("body"))
	for _, kind := range []string{"footnotes", "endnotes", "comments", "header", "footer"} {
		for _, id := range slices.Sorted(maps.Keys(links)) {
			if links[id].Type != kind {
				continue
			}
			part, err1 := pkg.Tree(links[id].Target)
			r.links, err2 = pkg.Links(links[id].Target)
			if cmp.Or(err1, err2) != nil {
				return "", cmp.Or(err1, err2)
			}
			blocks = append(blocks, r.sideText(kind, part)...)
		}
	}
	return strings.Join(slices.Compact(blocks), "\n\n"), nil
}

func value(node *ooxml.Node, path ...string) string { return node.Child(path...).Attr("val") }

// notePrefixes keep the three kinds of note apart, since each counts from 1.
var notePrefixes = map[string]string{"footnote": "", "endnote": "end", "comment": "comment"}

func (r *reader) sideText(kind string, part *ooxml.Node) (blocks []string) {
	if kind == "header" || kind == "footer" {
		if text := strings.Join(r.blocks(part), " "); strings.Trim(text, "0123456789 ") != "" {
			blocks = append(blocks, "Page "+kind+": "+text)
		}
		return blocks
	}
	for _, note := range part.Children() {
		if text := strings.Join(r.blocks(note), " "); text != "" {
			if author := note.Attr("author"); author != "" {
				text = author + ": " + text
			}
			blocks = append(blocks, fmt.Sprintf("[^%s%s]: %s", notePrefixes[note.Name], note.Attr("id"), text))
		}
	}
	return blocks
}

func (r *reader) blocks(parent *ooxml.Node) (blocks []string) {
	for _, node := range parent.Children() {
		switch node.Name {
		case "p":
			if text := r.paragraph(node); text != "" {
				blocks = append(blocks, text)
			}
			boxes := r.boxes
			r.boxes = nil
			for _, box := range boxes {
				if text := strings.Join(r.blocks(box), "\n"); text != "" {
					blocks = append(blocks, "> "+strings.ReplaceAll(text, "\n", "\n> "))
				}
			}
		case "tbl":
			blocks = append(blocks, r.table(node))
		case "del", "moveFrom", "Fallback":
		default:
			blocks = append(blocks, r.blocks(node)...)
		}
	}
	return blocks
}

func (r *reader) table(table *ooxml.Node) string {
	var rows [][]string
	for _, row := range table.All("tr") {
		if row.Child("trPr", "del") != nil {
			continue
		}
		gap := func(n int) []string { return make([]string, min(max(n, 0), 63)) }
		cells := gap(row.Child("trPr", "gridBefore").Int("val"))
		for _, cell := range row.All("tc") {
			cells = append(append(cells, strings.Join(r.blocks(cell), "\n")), gap(cell.Child("tcPr", "gridSpan").Int("val")-1)...)
		}
		rows = append(rows, cells)
	}
	return rich.MarkdownTable(rows)
}

func (r *reader) paragraph(p *ooxml.Node) string {
	text := r.line(nil, p, rich.Style{}).Markdown()
	if text == "" {
		return ""
	}
	outline, list := value(p, "pPr", "outlineLvl"), p.Child("pPr", "numPr")
	style := r.styles[value(p, "pPr", "pStyle")]
	for range mostLevels { // bounded, since styles may be based on each other in a cycle
		name := strings.ToLower(value(style, "name"))
		if level, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil || name == "title" {
			outline = cmp.Or(outline, strconv.Itoa(max(level-1, 0)))
		}
		outline, list = cmp.Or(outline, value(style, "pPr", "outlineLvl")), cmp.Or(list, style.Child("pPr", "numPr"))
		style = r.styles[value(style, "basedOn")]
	}
	marker := r.marker(list)
	if level, err := strconv.Atoi(outline); err == nil && level >= 0 && level < mostLevels {
		return strings.Repeat("#", min(level+1, 6)) + " " + strings.TrimLeft(marker, " -") + text
	}
	return marker + text
}

// marker counts a list item and returns its bullet, or its number as Word shows it, since texts refer to those.
func (r *reader) marker(list *ooxml.Node) string {
	id, depth := value(list, "numId"), list.Child("ilvl").Int("val")
	levels := r.levels[id]
	if depth < 0 || depth >= min(len(levels), mostLevels) {
		return ""
	}
	margin := strings.Repeat("    ", depth)
	if value(levels[depth], "numFmt") == "bullet" {
		return margin + "- "
	}
	counts := cmp.Or(r.counts[id], new([mostLevels]int))
	r.counts[id] = counts
	counts[depth]++
	clear(counts[depth+1:])
	marker := value(levels[depth], "lvlText")
	for i, level := range levels[:depth+1] {
		n := level.Child("start").Int("val") + max(counts[i], 1) - 1
		marker = strings.ReplaceAll(marker, fmt.Sprint("%", i+1), numeral(n, value(level, "numFmt")))
	}
	return margin + marker + " "
}

func numeral(n int, format string) string {
	text := strconv.Itoa(n)
	switch {
	case strings.HasSuffix(format, "Letter") && n >= 1 && n <= 26:
		text = string(rune('a' + n - 1))
	case strings.HasSuffix(format, "Roman") && n >= 1 && n < 40:
		text = strings.Repeat("x", n/10) + []string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}[n%10]
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(text)
	}
	return text
}

func (r *reader) line(line rich.Line, parent *ooxml.Node, style rich.Style) rich.Line {
	for _, node := range parent.Children() {
		inner := style
		switch node.Name {
		case "pPr", "rPr", "del", "moveFrom", "Fallback":
			continue
		case "txbxContent":
			r.boxes = append(r.boxes, node)
			continue
		case "r":
			on := func(name string) bool {
				return node.Child("rPr", name) != nil && !slices.Contains([]string{"0", "false", "off"}, value(node, "rPr", name))
			}
			inner.Bold, inner.Italic, inner.Strike = on("b"), on("i"), on("strike")
		case "hyperlink":
			inner.Link = r.links[node.LinkID()].Target
		case "t":
			line = line.Add(style, node.Text())
		case "tab", "br", "cr", "noBreakHyphen":
			line = line.Add(style, map[string]string{"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}[node.Name])
		case "footnoteReference", "endnoteReference", "commentReference":
			line = line.Add(rich.Style{}, fmt.Sprintf("[^%s%s]", notePrefixes[strings.TrimSuffix(node.Name, "Reference")], node.Attr("id")))
		case "inline", "anchor":
			if len(node.All("txbxContent")) == 0 {
				line = line.Add(rich.Style{}, fmt.Sprintf("![%s]", cmp.Or(node.Child("docPr").Attr("descr"), node.Child("docPr").Attr("name"))))
			}
		}
		line = r.line(line, node, inner)
	}
	return line
}
