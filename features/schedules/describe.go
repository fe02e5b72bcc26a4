package schedules

import (
	"context"
	"strings"
	"time"

	"remora/features/schedules/calendar"
	"remora/internal/chat"
	"remora/locales"
	"remora/store"
	"remora/tools"
)

const mailingLife = 48 * time.Hour

// brief tells the model of the latest reminder or digest, which was sent without it.
func brief(ctx context.Context, env *tools.Env) string {
	var mailing Mailing
	_ = env.Records.Read(ctx, func(tx *store.Tx) { mailing, _ = Mailings.Get(tx, env.Conversation) })
	// After /new the conversation is no longer marked, so a digest stays out of it.
	if time.Since(mailing.At) > mailingLife || mailing.Outside && !env.Outside {
		return ""
	}
	return "[A schedule sent the user this:]\n> " + strings.ReplaceAll(chat.Clip(strings.TrimSpace(mailing.Text), 6000), "\n", "\n> ")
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
