package schedules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

// gone pauses the schedules of a place that takes no more messages, and tells
// each creator privately. The one whose mail it was gets its text; no one else does.
func (s *service) gone(tx *store.Tx, refusal store.Refusal) {
	settings, letter := store.Settings.Get(tx), refusal.Item
	lang := settings.Language
	news := map[chat.UserID][]string{}
	for _, row := range Schedules.All(tx) {
		if job := row.Value; !job.Paused && place(job, settings) == letter.To {
			job.Paused, job.Extra = true, false
			Plan(tx, row.Key, job)
			news[job.Creator.ID] = []string{locales.New("schedule.gone_paused").Markdown(lang)}
		}
	}
	if owner := letter.Message.For; owner != "" && letter.Message.Text != "" && len(letter.Message.Buttons) == 0 {
		news[owner] = append(news[owner], locales.New("schedule.gone_letter").Markdown(lang), letter.Message.Text)
	}
	adapter := s.Delivery.Adapters[letter.To.Platform]
	why := locales.New("schedule.gone").With("Chat", cmp.Or(settings.Title, letter.To.Chat)).With("Reason", chat.Clip(refusal.Reason, 200))
	for _, user := range slices.Sorted(maps.Keys(news)) {
		// Someone who blocked the bot cannot be told.
		if adapter != nil && user.Platform() == letter.To.Platform && adapter.Direct(user) != letter.To {
			tx.Send(adapter.Direct(user), chat.Outgoing{Text: why.Markdown(lang) + "\n\n" + strings.Join(news[user], "\n\n"), Bulk: true})
		}
	}
}
