package locales

import (
	"strconv"
	"strings"
)

// Digits writes the digits in a text as a language does.
func Digits(lang, text string) string {
	if lang != "fa" {
		return text
	}
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return r - '0' + '۰'
		}
		return r
	}, text)
}

// Number is Digits for a whole number.
func Number(lang string, n int) string { return Digits(lang, strconv.Itoa(n)) }
