package sqltext

import (
	"errors"
	"regexp"
	"strings"
)

type tokenKind int

const (
	word   tokenKind = iota // upper-cased
	quoted                  // a name in quotes, upper-cased
	literal
	symbol
	blank // a space or a comment
)

type token struct {
	kind tokenKind
	text string
}

// errUnclear is for text that the database might read otherwise than we do.
var errUnclear = errors.New("unclear")

var dollarQuote = regexp.MustCompile(`^\$([\pL_][\pL\d_]*)?\$`)

// tokenize drops comments and spaces, by the dialect's own rules.
func tokenize(text string, dialect Dialect) (tokens []token, err error) {
	for text != "" {
		t, size, err := firstToken(text, dialect)
		if err != nil {
			return nil, err
		} else if t.kind != blank {
			tokens = append(tokens, t)
		}
		text = text[size:]
	}
	return tokens, nil
}

// firstToken returns what a text starts with, and its length.
func firstToken(text string, dialect Dialect) (t token, size int, err error) {
	switch c := text[0]; {
	case c == 0:
		err = errUnclear
	case c <= ' ':
		size = 1
	case lineComment(text, dialect):
		size, err = lineEnd(text)
	case strings.HasPrefix(text, "/*"):
		size, err = blockEnd(text, dialect)
	case c == '\'', c == '"', c == '`' && dialect != PostgreSQL, c == '[' && dialect == SQLite:
		size, err = quoteEnd(text)
		if err != nil || c == '\'' {
			return token{kind: literal}, size, err
		}
		return token{quoted, strings.ToUpper(text[1 : size-1])}, size, nil
	case c == '$' && dialect == PostgreSQL && dollarQuote.MatchString(text):
		tag := dollarQuote.FindString(text)
		if body, _, closed := strings.Cut(text[len(tag):], tag); closed {
			return token{kind: literal}, len(body) + 2*len(tag), nil
		}
		err = errUnclear
	case isDigit(c):
		// "1into" is a number and a word.
		return token{kind: literal}, len(number.FindString(text)), nil
	case inWord(c) && c != '$':
		for size < len(text) && inWord(text[size]) {
			size++
		}
		return token{word, strings.ToUpper(text[:size])}, size, nil
	default:
		return token{symbol, text[:1]}, 1, nil
	}
	return token{kind: blank}, size, err
}

var number = regexp.MustCompile(`^\d+(\.\d*)?([eE][-+]?\d+)?`)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func inWord(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func lineComment(text string, dialect Dialect) bool {
	if dialect != MySQL {
		return strings.HasPrefix(text, "--")
	}
	return text[0] == '#' || strings.HasPrefix(text, "--") && (len(text) == 2 || text[2] <= ' ')
}

// lineEnd refuses a lone carriage return, which ends a comment in some databases only.
func lineEnd(text string) (int, error) {
	line, _, _ := strings.Cut(text, "\n")
	if strings.Contains(strings.TrimSuffix(line, "\r"), "\r") {
		return 0, errUnclear
	}
	return len(line), nil
}

func blockEnd(text string, dialect Dialect) (int, error) {
	// MySQL runs what is in these.
	if dialect == MySQL && (strings.HasPrefix(text, "/*!") || strings.HasPrefix(text, "/*M!") || strings.HasPrefix(text, "/*+")) {
		return 0, errUnclear
	}
	for i, depth := 2, 1; i+1 < len(text); i++ {
		switch pair := text[i : i+2]; {
		case pair == "*/":
			i, depth = i+1, depth-1
			if depth == 0 {
				return i + 1, nil
			}
		case pair == "/*" && dialect == PostgreSQL:
			i, depth = i+1, depth+1
		}
	}
	return 0, errUnclear
}

// quoteEnd refuses a backslash before the closing mark: whether that escapes it depends on the server's settings.
func quoteEnd(text string) (int, error) {
	closing := text[0]
	if closing == '[' {
		closing = ']'
	}
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] != closing:
		case (i-len(strings.TrimRight(text[:i], `\`)))%2 == 1:
			return 0, errUnclear
		case closing != ']' && i+1 < len(text) && text[i+1] == closing:
			i++
		default:
			return i + 1, nil
		}
	}
	return 0, errUnclear
}
