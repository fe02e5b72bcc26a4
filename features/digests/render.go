package digests

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"remora/features/digests/trending"
	"remora/internal/chat"
	"remora/locales"
)

// lineRoom is the characters that a story's title and note share.
const lineRoom = 96

// Markdown lays an issue out. Stories are numbered straight through, so that "more on 7" is clear.
func (i Issue) Markdown(lang string) string {
	var blocks []string
	number, marked := 0, false
	for _, section := range i.Sections {
		lines := []string{"**" + chat.Escape(title(section.Query)) + "**"}
		for _, line := range section.Lines {
			number++
			marked = marked || line.New || line.Rising
			lines = append(lines, locales.Number(lang, number)+`\. `+line.markdown(lang))
		}
		blocks = append(blocks, strings.Join(lines, "  \n"))
	}
	if marked {
		blocks = append(blocks, locales.New("digest.legend").Markdown(lang))
	}
	for _, chart := range i.Outages {
		blocks = append(blocks, "⚠️ "+unavailable(chart).Markdown(lang))
	}
	return strings.Join(blocks, "\n\n")
}

// unavailable says why a chart has no stories.
func unavailable(chart trending.Chart) locales.Text {
	return locales.New("trending.unavailable").With("Source", chart.Name()).Nest("Reason", chart.Problem)
}

func title(q trending.Query) string { return strings.TrimSpace(q.Name() + " " + flag(q.Region)) }

// flag returns a country's flag, which reads in any language.
func flag(code string) string {
	return strings.Map(func(r rune) rune { return r - 'A' + '🇦' }, code)
}

func (l Line) markdown(lang string) string {
	text := chat.Escape(chat.Clip(l.Title, lineRoom))
	if l.URL != "" {
		text = "[" + text + "](" + l.URL + ")"
	}
	if room := lineRoom - utf8.RuneCountInString(l.Title); l.Note != "" && room > 20 {
		text += " — " + chat.Escape(chat.Clip(l.Note, room))
	}
	if l.New {
		text = "🆕 " + text
	} else if l.Rising {
		text = "📈 " + text
	}
	if l.Figure > 0 {
		text += " · " + l.figure(lang).Markdown(lang)
	}
	if len(l.Also) > 0 {
		text += " · " + locales.New("digest.also").With("Sources", strings.Join(l.Also, ", ")).Markdown(lang)
	}
	return text
}

func (l Line) figure(lang string) locales.Text {
	figure := locales.New("figure." + string(l.Unit)).Count(int(l.Figure))
	scale, by := locales.New("figure.thousands"), 1e3
	switch {
	case l.Figure < 10_000:
		return figure.With("N", locales.Number(lang, int(l.Figure)))
	case l.Figure >= 999_950:
		scale, by = locales.New("figure.millions"), 1e6
	}
	short := strings.TrimSuffix(strconv.FormatFloat(float64(l.Figure)/by, 'f', 1, 64), ".0")
	// The noun agrees with "thousand" or "million", not with the digits that were dropped.
	return figure.Count(int(by)).Nest("N", scale.With("N", locales.Digits(lang, short)))
}

// Plain lays an issue out for a model, with nothing shortened.
func (i Issue) Plain() string {
	var text strings.Builder
	number := 0
	for _, section := range i.Sections {
		fmt.Fprintln(&text, strings.TrimSpace(section.Name()+" "+section.Region))
		for _, line := range section.Lines {
			number++
			fmt.Fprintf(&text, "%d. %s", number, line.Title)
			if line.Note != "" {
				fmt.Fprintf(&text, ": %s", line.Note)
			}
			if line.Figure > 0 {
				fmt.Fprintf(&text, " (%s)", line.figure(locales.English).Plain(locales.English))
			}
			if len(line.Also) > 0 {
				fmt.Fprintf(&text, " (also on %s)", strings.Join(line.Also, ", "))
			}
			fmt.Fprintln(&text, "", line.URL)
		}
	}
	for _, chart := range i.Outages {
		fmt.Fprintln(&text, unavailable(chart))
	}
	return text.String()
}
