package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// mostNames bounds the people whom one text makes the bot look up.
const mostNames = 5

var (
	// token is Slack's markup for a mention or a link.
	token    = regexp.MustCompile(`<([^<>|]+)(?:\|([^<>]*))?>`)
	unescape = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace
	escape   = strings.NewReplacer("<", "&lt;", ">", "&gt;", "&", "&amp;").Replace
)

// mention returns the bot's mention as a text writes it, if it does.
func (d *directory) mention(text string) string {
	for _, match := range token.FindAllStringSubmatch(text, -1) {
		if match[1] == "@"+d.session.self.UserID {
			return match[0]
		}
	}
	return ""
}

// readText turns Slack's markup back into what the person typed.
func (d *directory) readText(ctx context.Context, text string) string {
	names := 0
	return strings.TrimSpace(unescape(token.ReplaceAllStringFunc(text, func(match string) string {
		target, label, _ := strings.Cut(match[1:len(match)-1], "|")
		switch target[0] {
		case '@':
			names++
			if target[1:] == d.session.self.UserID {
				label = d.session.self.User
			} else if label == "" && names <= mostNames {
				user, _ := d.person(ctx, target[1:])
				label = escape(user.Name)
			}
			return "@" + cmp.Or(label, target[1:])
		case '#':
			return "#" + cmp.Or(label, target[1:])
		case '!':
			return cmp.Or(label, "@"+target[1:])
		}
		return linkText(target, label)
	})))
}

func linkText(url, label string) string {
	switch url {
	// Slack makes links of file names such as main.py.
	case label, "http://" + label, "mailto:" + label, "tel:" + label:
		return label
	}
	if label == "" {
		return url
	}
	return label + " (" + url + ")"
}

// node is any block or element, as far as its words go.
type node struct {
	Type, URL, Title, Name string
	// Text is a string or a node, and Style a list's kind or a text's look.
	Text, Style             json.RawMessage
	Offset                  int
	Elements, Fields, Tasks []node
	Rows                    [][]node
}

func (d *directory) readBlocks(ctx context.Context, blocks []node) string {
	return strings.TrimSpace(d.readNodes(ctx, blocks, "\n"))
}

func (d *directory) readNodes(ctx context.Context, nodes []node, separator string) string {
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		texts[i] = d.readNode(ctx, n)
	}
	return strings.Join(texts, separator)
}

func (d *directory) readNode(ctx context.Context, n node) string {
	var text string
	var inner node
	if json.Unmarshal(n.Text, &text) != nil && json.Unmarshal(n.Text, &inner) == nil {
		text = d.readNode(ctx, inner)
	}
	var lines []string
	switch n.Type {
	case "actions":
		return ""
	case "mrkdwn":
		return d.readText(ctx, text)
	case "link":
		return linkText(n.URL, text)
	case "emoji":
		return ":" + n.Name + ":"
	case "rich_text_section", "rich_text_quote", "rich_text_preformatted":
		return d.readNodes(ctx, n.Elements, "")
	case "rich_text_list":
		for i, item := range n.Elements {
			marker := "-"
			if string(n.Style) == `"ordered"` {
				marker = fmt.Sprint(n.Offset+i+1, ".")
			}
			lines = append(lines, marker+" "+d.readNode(ctx, item))
		}
	case "table":
		for _, row := range n.Rows {
			lines = append(lines, d.readNodes(ctx, row, " | "))
		}
	default:
		return joinLines(n.Title, text, d.readBlocks(ctx, n.Elements), d.readBlocks(ctx, n.Fields), d.readBlocks(ctx, n.Tasks))
	}
	return strings.Join(lines, "\n")
}

func (d *directory) readAttachment(ctx context.Context, attached attachment) string {
	text := joinLines(attached.Pretext, attached.Title, attached.Text)
	for _, field := range attached.Fields {
		text = joinLines(text, field.Title+": "+field.Value)
	}
	return joinLines(d.readText(ctx, text), d.readBlocks(ctx, attached.Blocks))
}

// joinLines leaves out the empty ones.
func joinLines(lines ...string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
