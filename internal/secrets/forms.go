package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"remora/internal/chat"
)

const (
	// shortestPart is for the lines of a longer secret, which are masked one by one.
	shortestPart = 8
	// shortestLoose is the fewest letters and digits that are recognised whatever stands between them.
	shortestLoose = 10
	// shortestEncoded is the fewest bytes that are recognised within Base64 or hex, where fewer would turn up by chance.
	shortestEncoded = 7
	// A part of a secret is recognised only as a whole piece or head. If any longer match
	// showed, a secret could be guessed one character at a time.
	pieceBytes, headBytes = 16, 8
	// Past these sizes a secret's encoded forms, and then its pieces, are left out to save memory.
	largestEncoded, largestInPieces = 16 << 10, 128 << 10
	// longWord is longer than any word of a language.
	longWord = 200
)

type secret struct{ value, label string }

// dictionary holds the forms of some secrets. It does not change once made.
type dictionary struct {
	// loose is searched in a text's skeleton, and heads before a sign that text was cut.
	exact, loose index
	heads        []form
}

// wholeForms recognises secrets only in full.
func wholeForms(secrets []secret) *dictionary {
	d := &dictionary{}
	for _, s := range secrets {
		d.addExact(s.value, s.label)
	}
	d.exact.sort()
	return d
}

// allForms also recognises secrets' lines and pieces, and secrets that were respaced or misread.
func allForms(secrets []secret) *dictionary {
	d := wholeForms(secrets)
	for _, s := range secrets {
		all := parts(s.value)
		for _, part := range all {
			d.exact.add(form{text: part, label: s.label, word: isWord(part)})
		}
		if !strings.Contains(s.value, "\n") {
			// "Summer2024" gives away "Summer2024!".
			if core := strings.TrimFunc(s.value, unicode.IsPunct); HoldsKey(core) {
				d.exact.add(form{text: core, label: s.label})
			}
			all = append(all, s.value)
		} else {
			d.addLoose(s.value, s.label)
		}
		room := largestInPieces
		for _, part := range all {
			if len(s.value) <= largestEncoded {
				d.addExact(part, s.label)
			}
			if len(s.value) <= largestInPieces {
				d.addLoose(part, s.label)
			}
			part = part[:min(len(part), room)]
			room -= len(part)
			for word := range strings.FieldsSeq(part) {
				d.addPieces(word, s.label)
			}
		}
		d.heads = append(d.heads, form{text: s.value, label: s.label})
	}
	d.exact.sort()
	d.loose.sort()
	return d
}

var markdownEmphasis = strings.NewReplacer("_", `\_`, "*", `\*`)

// addExact adds a value as it is, and as programs commonly print it.
func (d *dictionary) addExact(value, label string) {
	// The label stands for itself, so that masking twice changes nothing.
	for _, text := range []string{label, chat.Escape(label)} {
		d.exact.add(form{text: text, label: text})
	}
	d.exact.add(form{text: value, label: label, word: isWord(value)})
	if len(value) > largestEncoded {
		return
	}
	inJSON, _ := json.Marshal(value)
	inGo := strconv.Quote(value)
	printed := []string{url.QueryEscape(value), url.PathEscape(value), string(inJSON[1 : len(inJSON)-1]), inGo[1 : len(inGo)-1],
		chat.Escape(value), markdownEmphasis.Replace(value), html.EscapeString(value),
		base64.RawStdEncoding.EncodeToString([]byte(value)), base64.RawStdEncoding.EncodeToString([]byte(value + "\n"))}
	for _, text := range append(printed, encodings(value)...) {
		d.exact.add(form{text: text, label: label})
	}
}

// encodings returns what stays the same of a value in Base64, wherever in the encoded bytes it starts, and in hex.
func encodings(value string) (all []string) {
	if len(value) < shortestEncoded || len(value) > largestEncoded {
		return nil
	}
	for before := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), value...))
		all = append(all, encoded[(before*8+5)/6:(before+len(value))*8/6])
	}
	return append(all, hex.EncodeToString([]byte(value)))
}

// addLoose adds a value's encodings, however they are wrapped, and the value itself unless it could be a phrase such as "summer 2024".
func (d *dictionary) addLoose(value, label string) {
	bare := skeleton(value)
	runs := changes(value) + len(strings.FieldsFunc(value, func(r rune) bool { return r < utf8.RuneSelf && folded[r] == 0 }))
	if len(bare) >= shortestLoose && (runs >= 4 || utf8.RuneCountInString(bare) >= 2*shortestLoose) {
		d.loose.add(form{text: bare, label: label})
	}
	for _, encoded := range encodings(value) {
		if bare := skeleton(encoded); len(bare) >= shortestEncoded {
			d.loose.add(form{text: bare, label: label})
		}
	}
}

// isWord reports whether a value is one plain word or a short number, which longer ones hold by chance.
func isWord(value string) bool {
	return AreWords(value) && !strings.Contains(value, " ") || len(value) < shortestPart && strings.Trim(value, "0123456789") == ""
}

// addPieces adds those stretches of a word that no ordinary text would hold.
func (d *dictionary) addPieces(word, label string) {
	letters := strings.Map(func(r rune) rune {
		if r >= 0x80 || folded[r] == 0 {
			return -1
		}
		return r
	}, word)
	for ; len(letters) >= pieceBytes; letters = letters[pieceBytes:] {
		if piece := letters[:pieceBytes]; len(word) >= longWord || changes(piece) >= 3 {
			d.loose.add(form{text: skeleton(piece), label: label, piece: true})
		}
	}
}

// folded maps a byte to its place in a skeleton, or to zero if it has none.
var folded = func() (table [256]byte) {
	for b := range table {
		switch {
		case 'A' <= b && b <= 'Z':
			table[b] = byte(b) + 'a' - 'A'
		case 'a' <= b && b <= 'z', '0' <= b && b <= '9', b >= 0x80:
			table[b] = byte(b)
		}
	}
	for _, alike := range []string{"0oO", "1lLiI"} {
		for _, b := range []byte(alike) {
			table[b] = alike[0]
		}
	}
	return table
}()

// skeleton is what is left of a secret after escaping, wrapping, OCR or dictation:
// its letters and digits, without case, and with those that look alike made one.
func skeleton(text string) string {
	bare := make([]byte, 0, len(text))
	for i := range len(text) {
		if b := folded[text[i]]; b != 0 {
			bare = append(bare, b)
		}
	}
	return string(bare)
}

// changes counts the turns between digits and letters, and from small letters to capitals, of which words have few.
func changes(text string) (n int) {
	digit := func(b byte) bool { return '0' <= b && b <= '9' }
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		if folded[a] != 0 && folded[b] != 0 && (digit(a) != digit(b) || 'a' <= a && a <= 'z' && 'A' <= b && b <= 'Z') {
			n++
		}
	}
	return n
}
