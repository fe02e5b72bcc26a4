package telegramtest

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	tagShape    = regexp.MustCompile(`^<(/?)([a-z-]+)((?: [a-z-]+(?:="[^"<>]*")?)*)>`)
	entityShape = regexp.MustCompile(`^&(lt|gt|amp|quot|#\d+|#x[0-9a-fA-F]+);`)
	attributes  = map[string]*regexp.Regexp{
		"a":          regexp.MustCompile(`^ href="[^"]+"$`),
		"code":       regexp.MustCompile(`^( class="language-[^"]+")?$`),
		"blockquote": regexp.MustCompile(`^( expandable)?$`),
		"span":       regexp.MustCompile(`^ class="tg-spoiler"$`),
		"tg-emoji":   regexp.MustCompile(`^ emoji-id="\d+"$`),
		"tg-time":    regexp.MustCompile(`^ unix="\d+"( format="\w*")?$`),
	}
	bareTags = strings.Fields("b strong i em u ins s strike del pre tg-spoiler")
)

// visible returns what a reader sees of a text or caption. Where Telegram would
// quietly drop or bend something, it refuses.
func visible(raw, mode string, limit int) (string, *Fault) {
	text, fault := raw, (*Fault)(nil)
	switch {
	case !utf8.ValidString(raw):
		return "", mistake("text must be encoded in UTF-8")
	case len(raw) > 32768:
		return "", mistake("text is too long")
	case mode == "HTML":
		text, fault = parseHTML(raw)
	case mode != "":
		return "", mistake("unsupported parse_mode")
	}
	if fault == nil && len(utf16.Encode([]rune(text))) > limit {
		fault = mistake("message is too long")
	}
	return text, fault
}

func blank(text string) bool {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }) == ""
}

func parseHTML(raw string) (string, *Fault) {
	var text strings.Builder
	var open []string
	entities := 0
	for {
		at := strings.IndexAny(raw, "<>&")
		if at < 0 {
			break
		}
		text.WriteString(raw[:at])
		raw = raw[at:]
		if entity := entityShape.FindString(raw); entity != "" {
			text.WriteString(html.UnescapeString(entity))
			raw = raw[len(entity):]
			continue
		}
		tag := tagShape.FindStringSubmatch(raw)
		switch {
		case tag == nil:
			return "", mistake("can't parse entities: unescaped character at %.20q", raw)
		case tag[1] == "":
			if !mayOpen(open, tag[2], tag[3]) {
				return "", mistake("can't parse entities: %s is not allowed inside %v", tag[0], open)
			}
			if !slices.Contains(open, "pre") {
				entities++
			}
			open = append(open, tag[2])
		case len(open) == 0 || open[len(open)-1] != tag[2]:
			return "", mistake("can't parse entities: unmatched end tag %s", tag[0])
		default:
			open = open[:len(open)-1]
		}
		raw = raw[len(tag[0]):]
	}
	if len(open) > 0 {
		return "", mistake("can't parse entities: can't find end tag corresponding to start tag %s", open[0])
	}
	if entities > 100 {
		return "", mistake("more than 100 entities")
	}
	return text.String() + raw, nil
}

func mayOpen(open []string, name, attrs string) bool {
	if shape := attributes[name]; shape != nil && !shape.MatchString(attrs) || shape == nil && (attrs != "" || !slices.Contains(bareTags, name)) {
		return false
	}
	if name == "code" && len(open) > 0 && open[len(open)-1] == "pre" {
		return true
	}
	isCode := func(tag string) bool { return tag == "code" || tag == "pre" }
	switch {
	case slices.ContainsFunc(open, isCode):
		return false
	case isCode(name):
		return attrs == "" && (len(open) == 0 || slices.Equal(open, []string{"blockquote"}))
	}
	return name != "a" && name != "blockquote" || !slices.Contains(open, name)
}
