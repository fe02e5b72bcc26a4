// Package schedules holds what the schedule tools and the chat commands both do with a chat's schedules.
package schedules

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"remora/features/digests"
	"remora/features/schedules/calendar"
	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

const most = 50

// Zone returns the zone that a schedule is read in. Only those that name no time of day can lack one.
func Zone(s Schedule, settings store.Chat) *time.Location {
	return cmp.Or(calendar.Load(cmp.Or(s.Zone, settings.Zone)), time.UTC)
}

// NextRun returns a schedule's first run after now, or the zero time if it does not recur.
func NextRun(s Schedule, settings store.Chat, now time.Time) time.Time {
	rule, err := calendar.ParseRule(s.Cron, settings.Language)
	if s.Cron == "" || err != nil {
		return time.Time{}
	}
	if s.Next.IsZero() {
		s.Next = now
	}
	return rule.Next(s.Next, now, Zone(s, settings))
}

// SetZone changes a chat's zone, and moves the recurring schedules that follow it.
func SetZone(tx *store.Tx, zone *time.Location) {
	settings, now := store.Settings.Get(tx), time.Now()
	settings.Zone = zone.String()
	store.Settings.Put(tx, settings)
	for _, row := range Schedules.All(tx) {
		if s := row.Value; s.Cron != "" && s.Next.After(now) {
			s.Next = NextRun(s, settings, now)
			Plan(tx, row.Key, s)
		}
	}
}

// List returns a chat's schedules, oldest first.
func List(tx *store.Tx) []store.Row[string, Schedule] {
	rows := Schedules.All(tx)
	slices.SortStableFunc(rows, func(a, b store.Row[string, Schedule]) int { return a.Value.Created.Compare(b.Value.Created) })
	return rows
}

// Room returns an error if a chat can have no more schedules.
func Room(tx *store.Tx) error {
	if len(Schedules.All(tx)) >= most {
		return locales.New("schedule.full").With("Most", strconv.Itoa(most))
	}
	return nil
}

// Editable returns a schedule if a person may change it.
func Editable(tx *store.Tx, id string, by chat.User) (Schedule, error) {
	s, found := Schedules.Get(tx, id)
	switch {
	case !found:
		return s, locales.New("schedule.missing")
	case by.Role != chat.Owner && by.ID != s.Creator.ID:
		return s, locales.New("schedule.not_yours")
	}
	return s, nil
}

// What says in a line what a schedule sends.
func What(s Schedule) locales.Text {
	kind, text := locales.New("schedule.reminder"), s.Text
	if s.Digest != nil {
		kind, text = locales.New("schedule.digest"), digests.Name(*s.Digest)
	} else if s.Prompt != "" {
		kind, text = locales.New("schedule.prompt"), s.Prompt
	}
	return kind.With("Text", chat.Clip(strings.Join(strings.Fields(text), " "), 160))
}

// Describe returns a schedule's lines: what, how often, and when next.
func Describe(s Schedule, settings store.Chat) []locales.Text {
	lines := []locales.Text{What(s)}
	if s.Cron != "" {
		lines = append(lines, calendar.Describe(settings.Language, s.Cron))
	}
	if s.Paused {
		return append(lines, locales.New("schedule.paused"))
	} else if s.Next.IsZero() {
		return lines
	}
	return append(lines, locales.New("schedule.next").Nest("Moment", calendar.Moment(settings.Language, s.Next.In(Zone(s, settings)))))
}
