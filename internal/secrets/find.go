package secrets

import (
	"cmp"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// find returns where the dictionary's secrets are in a text, in no order.
func (d *dictionary) find(text string) []span {
	spans := append(d.written(text), d.dumped(text)...)
	for _, head := range d.heads {
		spans = append(spans, clipped(text, head)...)
	}
	return spans
}

// written finds the forms themselves.
func (d *dictionary) written(text string) []span {
	spans := slices.DeleteFunc(d.exact.find(text), func(s span) bool { return s.word && withinWord(text, s) })
	if len(d.loose.forms) > 0 {
		spans = append(spans, unfold(text, d.loose.find(skeleton(text)))...)
	}
	return spans
}

// noWord is an escape, a colour or a flag, which ends in a letter or digit and is no part of what follows.
var noWord = regexp.MustCompile(`(\\[a-z]|\\u\w{4}|%\w\w|\[[\d;]*m|(^|\s)-[a-zA-Z])$`)

func withinWord(text string, s span) bool {
	joins := unicode.IsDigit
	if !joins(rune(s.text[0])) {
		// Chinese has no spaces, and no case.
		joins = func(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) }
	}
	before, _ := utf8.DecodeLastRuneInString(text[:s.start])
	after, _ := utf8.DecodeRuneInString(text[s.end:])
	return joins(after) || joins(before) && !noWord.MatchString(text[max(0, s.start-12):s.start])
}

// unfold moves spans from a text's skeleton to the text.
func unfold(text string, spans []span) []span {
	cursor := func() func(int) int {
		at, passed := -1, -1
		return func(place int) int {
			for passed < place {
				at++
				if folded[text[at]] != 0 {
					passed++
				}
			}
			return at
		}
	}
	start, last := cursor(), cursor()
	for i, s := range spans {
		spans[i].start, spans[i].end = start(s.start), last(s.end-1)+1
	}
	return spans
}

var (
	cutSign = regexp.MustCompile(`…|\.\.\.|\\\.\\\.\\\.|\n?\[(…|\.\.\.)`)
	// commonStart is what many values share, and so tells nothing.
	commonStart = regexp.MustCompile(`^(\w+://(www\.)?|-----BEGIN.*)`)
)

// clipped finds a secret that was cut short: its head, and then a sign of the cut before its end.
func clipped(text string, secret form) (spans []span) {
	size := len(commonStart.FindString(secret.text)) + headBytes
	if size >= len(secret.text) {
		return nil
	}
	for from := 0; ; from += size {
		i := strings.Index(text[from:], secret.text[:size])
		if i < 0 {
			return spans
		}
		from += i
		rest := text[from:min(len(text), from+min(len(secret.text), longWord)+len("\n[…"))]
		if cut := cutSign.FindStringIndex(rest); cut != nil && cut[0] >= size && cut[0] < len(secret.text) && couldStart(rest[:cut[0]], secret.text) {
			spans = append(spans, span{from, from + cut[0], secret})
		}
	}
}

// couldStart reports whether a text could be the start of a secret. It looks only at spaces, so that the answer gives none of the secret away.
func couldStart(text, secret string) bool {
	return !strings.ContainsAny(text, " \t\n") || strings.ContainsAny(secret, " \t\n")
}

// replace puts each span's label in its place.
func replace(text string, spans []span) string {
	spans = merge(spans)
	for i, s := range spans {
		if s.piece {
			spans[i] = widen(text, s)
		}
	}
	var b strings.Builder
	end := 0
	for _, s := range merge(spans) {
		b.WriteString(text[end:s.start])
		b.WriteString(s.label)
		end = s.end
	}
	return b.String() + text[end:]
}

// merge sorts spans, and makes one of those that overlap.
func merge(spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	merged := spans[:1]
	for _, s := range spans[1:] {
		switch last := &merged[len(merged)-1]; {
		case s.start >= last.end:
			merged = append(merged, s)
		case s.end > last.end:
			last.end, last.piece = s.end, last.piece || s.piece
		}
	}
	return merged
}

// widen takes in the characters around a piece, which may be the ends of its neighbours.
func widen(text string, s span) span {
	inWord := func(b byte) bool { return b > ' ' && b < utf8.RuneSelf && !strings.ContainsRune("\"'`[]", rune(b)) }
	for least := max(0, s.start-2*pieceBytes); s.start > least && inWord(text[s.start-1]); {
		s.start--
	}
	for most := min(len(text), s.end+2*pieceBytes); s.end < most && inWord(text[s.end]); {
		s.end++
	}
	return s
}

// unfinished returns where the end of a growing text may be the start of a secret, or else its length.
func (d *dictionary) unfinished(text string) int {
	first := len(text)
	for _, f := range d.exact.forms {
		if f.text == f.label {
			continue
		}
		// Only two bytes are compared, or a secret could be guessed by watching what a preview holds back.
		for i := max(0, len(text)-min(len(f.text), longWord)+1); i < first; i++ {
			if text[i] == f.text[0] && (i+1 == len(text) || text[i+1] == f.text[1]) && couldStart(text[i:], f.text) {
				first = i
			}
		}
	}
	return first
}

// dumpLine is a line of xxd, hexdump -C, od -c or od -tx1, whose offsets and side column break up what it shows.
var dumpLine = regexp.MustCompile(`000[0-9a-f]{4,5}(?:: ((?:[0-9a-f]{2,4} ?){1,16}).{0,60}| {1,2}((?:[0-9a-f]{2} {0,2}){1,16}).{0,70}|((?: {2,}\S{1,2}){1,16}))`)

// dumped finds the lines of a dump that show a secret.
func (d *dictionary) dumped(text string) (spans []span) {
	var shown []byte
	var lineOf []int
	lines := dumpLine.FindAllStringSubmatchIndex(text, -1)
	for i, at := range lines {
		group := func(n int) []string { return strings.Fields(text[max(0, at[2*n]):max(0, at[2*n+1])]) }
		decoded, _ := hex.DecodeString(strings.Join(append(group(1), group(2)...), ""))
		shown = append(append(shown, decoded...), strings.Join(group(3), "")...)
		for len(lineOf) < len(shown) {
			lineOf = append(lineOf, i)
		}
	}
	for _, s := range d.written(string(shown)) {
		spans = append(spans, span{lines[lineOf[s.start]][0], lines[lineOf[s.end-1]][1], s.form})
	}
	return spans
}
