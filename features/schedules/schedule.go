package schedules

import (
	"cmp"
	"strings"
	"time"

	"remora/features/schedules/calendar"
	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

// Location returns the zone that a schedule is read in. Only those that name no time of day can lack one.
func (s Schedule) Location(settings store.Chat) *time.Location {
	return cmp.Or(calendar.Load(cmp.Or(s.Zone, settings.Zone)), time.UTC)
}

// NextRun returns a schedule's first run after now, or the zero time if it does not recur.
func (s Schedule) NextRun(settings store.Chat, now time.Time) time.Time {
	rule, err := calendar.ParseRule(s.Cron, settings.Language)
	if s.Cron == "" || err != nil {
		return time.Time{}
	}
	return rule.Next(cmp.Or(s.Next, now), now, s.Location(settings))
}

// nextMoment names the time of the next run, in the chat's calendar.
func (s Schedule) nextMoment(settings store.Chat) locales.Text {
	return calendar.Moment(settings.Language, s.Next.In(s.Location(settings)))
}

// title says in a line what a schedule sends.
func (s Schedule) title(digests Digests) locales.Text {
	kind, text := locales.New("schedule.reminder"), s.Text
	if s.Digest != nil {
		kind, text = locales.New("schedule.digest"), digests.Inspect(s.Digest).Name
	} else if s.Prompt != "" {
		kind, text = locales.New("schedule.prompt"), s.Prompt
	}
	return kind.With("Text", chat.Clip(strings.Join(strings.Fields(text), " "), 160))
}

// lines says what a schedule sends, how often, and when next. Render is Text.Markdown or Text.Plain.
func (s Schedule) lines(digests Digests, settings store.Chat, render func(locales.Text, string) string) []string {
	lang := settings.Language
	lines := []string{render(s.title(digests), lang)}
	if s.Cron != "" {
		lines = append(lines, render(calendar.Describe(lang, s.Cron), lang))
	}
	if s.Paused {
		lines = append(lines, render(locales.New("schedule.paused"), lang))
	} else if !s.Next.IsZero() {
		lines = append(lines, render(locales.New("schedule.next").Nest("Moment", s.nextMoment(settings)), lang))
	}
	return lines
}

// Markdown describes a schedule to the chat.
func (s Schedule) Markdown(digests Digests, settings store.Chat) string {
	return strings.Join(s.lines(digests, settings, locales.Text.Markdown), "  \n")
}

// forModel describes a schedule in a line, in the chat's own calendar so that the model can pass it on.
func (s Schedule) forModel(digests Digests, settings store.Chat, id string) string {
	parts := s.lines(digests, settings, locales.Text.Plain)
	if !s.Paused && !s.Next.IsZero() {
		parts = append(parts, s.Next.In(s.Location(settings)).Format(time.RFC3339))
	}
	return strings.Join(parts, " · ") + " · id " + id
}
