package commands

import (
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

func languageName(code string) string { return locales.New("language.own_name").Plain(code) }

func askLanguage(t *inbox.Turn) error { return showLanguages(t, locales.New("language.choose")) }

func showLanguages(t *inbox.Turn, heading locales.Text) error {
	var options []store.Option
	for _, code := range locales.Languages() {
		options = append(options, choice(languageName(code), "language", code, code == locales.Match(t.Language())))
	}
	t.Show(heading.Markdown(t.Language()), slices.Collect(slices.Chunk(options, 3))...)
	return nil
}

// setLanguage takes a code such as "es-MX", or a language's name in itself.
func setLanguage(t *inbox.Turn, written string) error {
	if !mayConfigure(t) {
		return errOwnersOnly
	}
	base, _, _ := strings.Cut(strings.ReplaceAll(written, "_", "-"), "-")
	for _, code := range locales.Languages() {
		if strings.EqualFold(base, code) || strings.EqualFold(written, languageName(code)) {
			t.Change(func(c *store.Chat) { c.Language = code })
			t.Show(locales.New("language.set").Markdown(code))
			return nil
		}
	}
	return showLanguages(t, locales.New("language.unknown").Code("Language", chat.Clip(written, 40)))
}
