package rich

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

func isRTL(r rune) bool {
	return unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko)
}

// RTL reports whether a text runs right to left. In right-to-left surroundings it does unless all
// its letters run the other way; elsewhere it does if most of its letters do.
func RTL(text string, surroundings bool) bool {
	rtl, ltr := 0, 0
	for _, r := range text {
		if isRTL(r) {
			rtl++
		} else if unicode.IsLetter(r) {
			ltr++
		}
	}
	if surroundings {
		return rtl > 0 || ltr == 0
	}
	return rtl > ltr
}

// Run is text of one direction.
type Run struct {
	Text string
	RTL  bool
}

// Runs splits text where its direction changes, since Word marks direction by run. Punctuation
// between scripts goes with the paragraph.
func Runs(text string, paragraph bool) (runs []Run) {
	done, from, to := 0, -1, 0
	flush := func() {
		if from >= 0 {
			runs = append(runs, Run{text[done:from], paragraph}, Run{text[from:to], !paragraph})
			done, from = to, -1
		}
	}
	for i, r := range text {
		switch strong := isRTL(r) || unicode.IsLetter(r); {
		case strong && isRTL(r) == paragraph:
			flush()
		case strong && from < 0:
			from = i
			fallthrough
		case strong || from >= 0 && unicode.In(r, unicode.Nd, unicode.Mn):
			_, size := utf8.DecodeRuneInString(text[i:])
			to = i + size
		}
	}
	flush()
	runs = append(runs, Run{text[done:], paragraph})
	return slices.DeleteFunc(runs, func(run Run) bool { return run.Text == "" })
}

// Language returns the tag of a right-to-left text, which picks its fonts and spelling.
func Language(text string) string {
	language := "fa-IR"
	for _, r := range text {
		switch r {
		case 'پ', 'چ', 'ژ', 'گ', 'ک', 'ی':
			return "fa-IR"
		case 'ة', 'ي', 'ك':
			language = "ar-SA"
		case 'ה', 'ו', 'י':
			language = "he-IL"
		}
	}
	return language
}
