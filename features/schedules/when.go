package schedules

import (
	"errors"
	"fmt"
	"strings"

	"remora/features/schedules/calendar"
	"remora/store"
)

var errAskZone = errors.New("this chat's time zone is not known. Ask the user for their city or zone, then call again with timezone")

// setTime fills in a schedule's zone, rule and first run.
func setTime(job *Schedule, in createInput, settings store.Chat) (err error) {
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
		if job.Next, err = calendar.ParseMoment(in.At, job.Created, zone); errors.Is(err, calendar.ErrNoZone) {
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
	job.Next = NextRun(*job, settings, job.Created)
	return nil
}
