package site

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	bcp47 "golang.org/x/text/language"
)

//go:embed assets words
var embedded embed.FS

func asset(name string) []byte {
	content, err := embedded.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return content
}

// language is a file of words/.
type language struct {
	// Names are what callers write in place of its code.
	Names    []string
	Currency string
	Words    map[string]string
	// Titles has, for each layout, the slugs of the page titles that call for it.
	Titles map[string]string
	// Samples has a section of each type, as a caller would write it.
	Samples map[string]json.RawMessage
}

var languages = sync.OnceValue(func() map[string]*language {
	all := map[string]*language{}
	for _, code := range []string{"en", "es", "fa", "ru", "zh"} {
		all[code] = &language{}
		if err := json.Unmarshal(asset("words/"+code+".json"), all[code]); err != nil {
			panic(err)
		}
	}
	return all
})

// layoutFor returns the layout that a slug calls for in any of the languages, or "".
func layoutFor(name string) string {
	var partly string
	for _, l := range languages() {
		for _, kind := range slices.Sorted(maps.Keys(l.Titles)) {
			for title := range strings.FieldsSeq(l.Titles[kind]) {
				if title == name {
					return kind
				} else if kind != "home" && strings.Contains("-"+name+"-", "-"+title+"-") {
					partly = min(cmp.Or(partly, kind), kind)
				}
			}
		}
	}
	return partly
}

func parseLanguage(given string) (code, direction string, err error) {
	given = strings.TrimSpace(given)
	for code, l := range languages() {
		if slices.Contains(l.Names, strings.ToLower(given)) {
			given = code
		}
	}
	tag, err := bcp47.Parse(given)
	if err != nil {
		return "", "", fmt.Errorf("lang must be a language code such as en, fa or pt-BR: %w", err)
	}
	if writing, _ := tag.Script(); slices.Contains([]string{"Arab", "Hebr", "Thaa"}, writing.String()) {
		return tag.String(), "rtl", nil
	}
	return tag.String(), "ltr", nil
}

// likelyLanguage goes by the alphabet of the pages' titles, since a person may order a site in a language not their own.
func likelyLanguage(in input, chatLanguage string) string {
	for _, raw := range in.Pages {
		for _, r := range object(raw, "title").text("title name") {
			for code, alphabet := range map[string]*unicode.RangeTable{"fa": unicode.Arabic, "ru": unicode.Cyrillic, "zh": unicode.Han} {
				if unicode.Is(alphabet, r) {
					return code
				}
			}
		}
	}
	if chatLanguage == "es" {
		return "es"
	}
	return "en"
}
