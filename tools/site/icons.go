package site

import (
	"html/template"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// icons maps each name in icons.tsv to its drawing.
var icons = sync.OnceValue(func() map[string]template.HTML {
	all := map[string]template.HTML{}
	for _, line := range lines(string(asset("assets/icons.tsv"))) {
		names, outline, _ := strings.Cut(line, "\t")
		for name := range strings.FieldsSeq(names) {
			all[name] = template.HTML(`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="` + outline + `"/></svg>`)
		}
	}
	return all
})

// icon returns the drawing of that name, an emoji as it is, or "".
func icon(name string) template.HTML {
	if first, _ := utf8.DecodeRuneInString(name); name != "" && unicode.Is(unicode.So, first) && utf8.RuneCountInString(name) <= 8 {
		return template.HTML(`<span class="emoji" aria-hidden="true">` + template.HTMLEscapeString(name) + `</span>`)
	}
	return icons()[normalizeKey(name)]
}

// iconAt stands in for a missing icon, and differs from its neighbours.
func iconAt(place int) template.HTML {
	spare := []string{"sparkles", "heart", "shield", "zap", "star", "leaf"}
	return icons()[spare[place%len(spare)]]
}
