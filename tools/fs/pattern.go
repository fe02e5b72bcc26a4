package fs

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// pattern is a regular expression behind a quick test. Go's matcher is slow to
// say no, so text that holds none of the words that a match needs never reaches it.
type pattern struct {
	exact *regexp.Regexp
	// needles are folded; a match holds one of them. With none, all text passes.
	needles [][]byte
	ascii   bool
	// leading means that a match begins with the only needle.
	leading bool
}

func newPattern(expression string, caseSensitive bool) (*pattern, error) {
	if _, err := syntax.Parse(expression, syntax.Perl); err != nil {
		return nil, fmt.Errorf("%w; put a backslash before ( [ { . * + ? to mean the character itself", err)
	}
	if !caseSensitive {
		expression = "(?i)" + expression
	}
	exact, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	parsed, _ := syntax.Parse(expression, syntax.Perl)
	p := &pattern{exact: exact, ascii: true}
	for _, word := range needed(parsed) {
		p.needles = append(p.needles, bytes.Map(foldRune, []byte(word)))
		p.ascii = p.ascii && !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf && unicode.SimpleFold(r) != r || r == utf8.RuneError })
	}
	if parsed.Op == syntax.OpConcat {
		p.leading = parsed.Sub[0].Op == syntax.OpLiteral && slices.Equal(needed(parsed), needed(parsed.Sub[0]))
	} else {
		p.leading = parsed.Op == syntax.OpLiteral
	}
	return p, nil
}

// needed returns words of which every match holds one, or nil.
func needed(re *syntax.Regexp) (words []string) {
	switch re.Op {
	case syntax.OpLiteral:
		return []string{string(re.Rune)}
	case syntax.OpCapture, syntax.OpPlus:
		return needed(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if other := needed(sub); shortest(other) > shortest(words) {
				words = other
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			other := needed(sub)
			if other == nil {
				return nil
			}
			words = append(words, other...)
		}
	}
	return words
}

func shortest(words []string) int {
	if len(words) == 0 {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b string) int { return len(a) - len(b) }))
}

func foldRune(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

// mayMatch is false only if the expression cannot match.
func (p *pattern) mayMatch(text []byte, buffer *[]byte) bool {
	if len(p.needles) == 0 {
		return true
	}
	// The Kelvin sign and the long s fold to k and s.
	if p.ascii && !bytes.ContainsRune(text, '\u212a') && !bytes.ContainsRune(text, '\u017f') {
		*buffer = lowerASCII(append((*buffer)[:0], text...))
	} else {
		*buffer = bytes.Map(foldRune, text)
	}
	return slices.ContainsFunc(p.needles, func(needle []byte) bool { return bytes.Contains(*buffer, needle) })
}

// lowerASCII works in place, eight bytes at a time.
func lowerASCII(text []byte) []byte {
	const each = 0x0101010101010101
	rest := text
	for ; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		low := word & (0x7f * each)
		upper := (low + (0x80-'A')*each) &^ (low + (0x7f-'Z')*each) &^ word & (0x80 * each)
		binary.LittleEndian.PutUint64(rest, word|upper>>2)
	}
	for i, c := range rest {
		if 'A' <= c && c <= 'Z' {
			rest[i] = c | 0x20
		}
	}
	return text
}
