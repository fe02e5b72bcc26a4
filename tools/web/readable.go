package web

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// mostElements bounds the time that the libraries take, as they cannot be interrupted.
	mostElements = 30_000
	// A shorter article is more likely a stray paragraph of a page that has none.
	shortestArticle = 200
)

// readable returns a page's title and its article, or all of it, as Markdown.
func readable(ctx context.Context, source string, at *url.URL, whole bool) (title, markdown string, err error) {
	doc, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", "", fmt.Errorf("the page cannot be read: %w", err)
	}
	p := page{base: at}
	p.prepare(doc)
	if !whole {
		parser := readability.NewParser()
		parser.KeepClasses = true // they name the language of code
		if article, failed := parser.ParseDocument(doc, p.base); failed == nil && article.Node != nil {
			markdown, err = toMarkdown(ctx, article.Node)
		}
	}
	if err != nil || len(markdown) < shortestArticle {
		markdown, err = toMarkdown(ctx, doc)
	}
	if p.elements > mostElements {
		markdown += "\n[This is only the start of a very large page.]"
	}
	if p.login {
		markdown += "\n[The page has a login form, so it may show more to someone signed in.]"
	}
	return p.title, markdown, err
}

func toMarkdown(ctx context.Context, node *html.Node) (string, error) {
	plugins := converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithHeaderPromotion(true)))
	markdown, err := converter.NewConverter(plugins).ConvertNode(node, converter.WithContext(ctx))
	return string(markdown), err
}

type page struct {
	base     *url.URL
	title    string
	elements int
	login    bool
}

// prepare makes links absolute, drops inline pictures, and cuts a page with too many elements.
func (p *page) prepare(parent *html.Node) {
	var next *html.Node
	for node := parent.FirstChild; node != nil; node = next {
		next = node.NextSibling
		if p.elements > mostElements {
			parent.RemoveChild(node)
			continue
		} else if node.Type != html.ElementNode {
			continue
		}
		p.elements++
		if node.DataAtom == atom.Title && p.title == "" && node.FirstChild != nil {
			p.title = strings.Join(strings.Fields(node.FirstChild.Data), " ")
		}
		for i, attr := range node.Attr {
			p.login = p.login || node.DataAtom == atom.Input && attr.Key == "type" && attr.Val == "password"
			if attr.Key != "href" && attr.Key != "src" {
				continue
			}
			switch link, err := p.base.Parse(strings.TrimSpace(attr.Val)); {
			case err != nil || link.Scheme == "data" || link.Scheme == "javascript":
				node.Attr[i].Val = ""
			case node.DataAtom == atom.Base:
				p.base = link
			default:
				node.Attr[i].Val = link.String()
			}
		}
		p.prepare(node)
	}
}
