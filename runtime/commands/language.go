package commands

import (
	"context"
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

func addLanguage(in *inbox.Intake) {
	in.AddCommand(inbox.Command{Name: "language", Order: 150, Handle: func(_ context.Context, t *inbox.Turn) error {
		if written := strings.TrimSpace(t.Text); written != "" {
			return setLanguage(t, written)
		}
		showLanguages(t, locales.New("language.choose"))
		return nil
	}})
	in.AddAction("language", func(_ context.Context, t *inbox.Turn) error { return setLanguage(t, t.Choice.Arg) })
}

func languageName(code string) string { return locales.New("language.own_name").Plain(code) }

func showLanguages(t *inbox.Turn, heading locales.Text) {
	var options []store.Option
	for _, code := range locales.Languages() {
		options = append(options, choice(languageName(code), "language", code, code == locales.Match(t.Language())))
	}
	t.Show(heading.Markdown(t.Language()), slices.Collect(slices.Chunk(options, 3))...)
}

// setLanguage takes a code such as "es-MX", or a language's name in itself.
func setLanguage(t *inbox.Turn, written string) error {
	if err := mayConfigure(t); err != nil {
		return err
	}
	base, _, _ := strings.Cut(strings.ReplaceAll(written, "_", "-"), "-")
	for _, code := range locales.Languages() {
		if strings.EqualFold(base, code) || strings.EqualFold(written, languageName(code)) {
			t.Change(func(c *store.Chat) { c.Language = code })
			t.Show(locales.New("language.set").Markdown(code))
			return nil
		}
	}
	showLanguages(t, locales.New("language.unknown").Code("Language", chat.Clip(written, 40)))
	return nil
}
