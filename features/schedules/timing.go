package schedules

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"remora/features/schedules/calendar"
	"remora/locales"
	"remora/store"
)

var errAskZone = errors.New("this chat's time zone is not known. Ask the user for their city or zone, then call again with timezone")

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

// saveZone changes a chat's zone, and moves the recurring schedules that follow it.
func saveZone(tx *store.Tx, zone *time.Location) {
	settings, now := store.Settings.Get(tx), time.Now()
	settings.Zone = zone.String()
	store.Settings.Put(tx, settings)
	for _, row := range Schedules.All(tx) {
		if s := row.Value; s.Cron != "" && s.Next.After(now) {
			s.Next = s.NextRun(settings, now)
			Save(tx, row.Key, s)
		}
	}
}

// setTime fills in a schedule's zone, rule and first run.
func (in createInput[D]) setTime(job *Schedule, settings store.Chat) (err error) {
	zone := calendar.Load(settings.Zone)
	if in.Timezone != "" {
		var near []string
		zone, near = calendar.FindZone(in.Timezone)
		if zone == nil && len(near) > 0 {
			return fmt.Errorf("%q is not one time zone. Did the user mean %s?", in.Timezone, strings.Join(near, " or "))
		} else if zone == nil {
			return fmt.Errorf("%q is not a time zone; give an IANA name such as Europe/Berlin", in.Timezone)
		}
		job.Zone = zone.String()
	}
	switch {
	case in.In != "":
		span, err := calendar.ParseSpan(in.In)
		job.Next = job.Created.Add(span)
		return err
	case in.At != "":
		job.Next, err = calendar.ParseMoment(in.At, job.Created, zone)
		if errors.Is(err, calendar.ErrNoZone) {
			return errAskZone
		}
		return err
	}
	rule, err := calendar.ParseRule(in.Cron, settings.Language)
	if err != nil {
		return err
	} else if zone == nil && rule.NeedsZone() {
		return errAskZone
	}
	job.Cron = rule.String()
	job.Next = job.NextRun(settings, job.Created)
	return nil
}
