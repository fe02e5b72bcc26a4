package sqltext

import (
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

// unclear stands for a token's length where the database might read the text otherwise than we do.
const unclear = 0

var (
	dollarQuote = regexp.MustCompile(`^\$([\pL_][\pL\d_]*)?\$`)
	number      = regexp.MustCompile(`^\d+(\.\d*)?([eE][-+]?\d+)?`)
	bareWord    = regexp.MustCompile(`^[A-Za-z_[:^ascii:]][\w$[:^ascii:]]*`)
)

// tokenize drops comments and spaces, by the dialect's own rules. It returns nothing if any part is unclear.
func tokenize(text string, dialect Dialect) (tokens []token) {
	for text != "" {
		t, size := firstToken(text, dialect)
		if size == unclear {
			return nil
		} else if t.kind != blank {
			tokens = append(tokens, t)
		}
		text = text[size:]
	}
	return tokens
}

// firstToken returns what a text starts with, and its length.
func firstToken(text string, dialect Dialect) (token, int) {
	switch c := text[0]; {
	case c == 0:
		return token{}, unclear
	case c <= ' ':
		return token{kind: blank}, 1
	case lineComment(text, dialect):
		return token{kind: blank}, lineEnd(text)
	case strings.HasPrefix(text, "/*"):
		return token{kind: blank}, blockEnd(text, dialect)
	case c == '\'', c == '"', c == '`' && dialect != PostgreSQL, c == '[' && dialect == SQLite:
		size := quoteEnd(text)
		if size == unclear || c == '\'' {
			return token{kind: literal}, size
		}
		return token{quoted, strings.ToUpper(text[1 : size-1])}, size
	case c == '$' && dialect == PostgreSQL && dollarQuote.MatchString(text):
		tag := dollarQuote.FindString(text)
		if body, _, closed := strings.Cut(text[len(tag):], tag); closed {
			return token{kind: literal}, len(body) + 2*len(tag)
		}
		return token{}, unclear
	case '0' <= c && c <= '9':
		// "1into" is a number and a word.
		return token{kind: literal}, len(number.FindString(text))
	}
	if name := bareWord.FindString(text); name != "" {
		return token{word, strings.ToUpper(name)}, len(name)
	}
	return token{symbol, text[:1]}, 1
}

func lineComment(text string, dialect Dialect) bool {
	if dialect != MySQL {
		return strings.HasPrefix(text, "--")
	}
	return text[0] == '#' || strings.HasPrefix(text, "--") && (len(text) == 2 || text[2] <= ' ')
}

// lineEnd refuses a lone carriage return, which ends a comment in some databases only.
func lineEnd(text string) int {
	line, _, _ := strings.Cut(text, "\n")
	if strings.Contains(strings.TrimSuffix(line, "\r"), "\r") {
		return unclear
	}
	return len(line)
}

func blockEnd(text string, dialect Dialect) int {
	// MySQL runs what is in these.
	if dialect == MySQL && (strings.HasPrefix(text, "/*!") || strings.HasPrefix(text, "/*M!") || strings.HasPrefix(text, "/*+")) {
		return unclear
	}
	for i, depth := 2, 1; i+1 < len(text); i++ {
		switch pair := text[i : i+2]; {
		case pair == "*/":
			i, depth = i+1, depth-1
			if depth == 0 {
				return i + 1
			}
		case pair == "/*" && dialect == PostgreSQL:
			i, depth = i+1, depth+1
		}
	}
	return unclear
}

// quoteEnd refuses a backslash before the closing mark: whether that escapes it depends on the server's settings.
func quoteEnd(text string) int {
	closing := text[0]
	if closing == '[' {
		closing = ']'
	}
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] != closing:
		case (i-len(strings.TrimRight(text[:i], `\`)))%2 == 1:
			return unclear
		case closing != ']' && i+1 < len(text) && text[i+1] == closing:
			i++
		default:
			return i + 1
		}
	}
	return unclear
}
