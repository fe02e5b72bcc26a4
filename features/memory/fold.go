package memory

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// variants are letters that Unicode keeps apart but people type for each other.
var variants = map[rune]string{
	'ي': "ی", 'ى': "ی", 'ے': "ی", 'ك': "ک", 'ة': "ه", 'ە': "ه", 'ہ': "ه", 'ھ': "ه", 'ٱ': "ا", 'ـ': "",
	'ß': "ss", 'ς': "σ", 'ı': "i", 'ø': "o", 'ł': "l", 'đ': "d", 'æ': "ae", 'œ': "oe", '\'': "", '’': "",
}

// unspaced reports a script that is written without spaces between words.
func unspaced(r rune) bool {
	return r >= 0x0e00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// fold returns a text's words without case, accents or letter variants, each
// between spaces. Notes are stored in this form, so a change needs a migration.
func fold(text string) string {
	out := append(make([]byte, 0, len(text)+2), ' ')
	gap := func() {
		if out[len(out)-1] != ' ' {
			out = append(out, ' ')
		}
	}
	running := false
	for _, r := range norm.NFKD.String(text) {
		r = unicode.ToLower(r)
		variant, varies := variants[r]
		switch {
		case varies:
			out = append(out, variant...)
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r):
			gap()
		default:
			if unspaced(r) != running {
				running = !running
				gap()
			}
			// Arabic and Persian digits both start at a multiple of sixteen.
			if unicode.IsDigit(r) && unicode.Is(unicode.Arabic, r) {
				r = '0' + r%16
			}
			out = append(out, string(r)...)
		}
	}
	gap()
	return string(out)
}

// fillers say nothing of a topic, in any of the bot's languages. They are folded.
const fillers = " a about am an and are as at be by can did do does for from had has have how i in is it me my of on or our please said say so " +
	"that the this to user users was we were what whats when where which who why will with you your " +
	"con cual de del el en es la las lo los mi para por que se un una y " +
	"в где и как меня мне мои моя на о с у что это я " +
	"از است این با به چه چی چیست در را رو که من و " +
	"的 了 是 我 你 在 吗 呢 什 么 什么 我的 有 和 这 那 一 个 "

func isFiller(word string) bool { return strings.Contains(fillers, " "+word+" ") }
