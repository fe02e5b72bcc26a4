package schedules

import (
	"context"
	"fmt"

	"remora/features/schedules/calendar"
	"remora/locales"
	"remora/store"
	"remora/tools"
)

// These are numbers of runs a day.
const (
	hourly      = 24
	everyMinute = 24 * 60
)

// askIfFrequent makes a schedule ask, in any mode, if it runs more often than hourly by itself or together with the
// chat's others. Reminders cost nothing, so they ask only when together they come more often than once a minute.
func (s *service) askIfFrequent(ctx context.Context, env *tools.Env, job Schedule, a *tools.Assessment) error {
	if job.Cron == "" {
		return nil
	}
	lang, reminder := env.Settings.Language, job.Text != ""
	rule, err := calendar.ParseRule(job.Cron, lang)
	if err != nil {
		return err
	}
	own := rule.RunsADay()
	total := own
	err = env.Records.Read(ctx, func(tx *store.Tx) {
		// Paused ones count, since a button resumes them.
		for _, row := range Schedules.All(tx) {
			if other, err := calendar.ParseRule(row.Value.Cron, lang); err == nil && (row.Value.Text != "") == reminder {
				total += other.RunsADay()
			}
		}
	})
	frequent := rule.WithinTheHour() || own > 1 && total > hourly
	if reminder {
		frequent = own > 1 && total > everyMinute
	}
	if err != nil || !frequent {
		return err
	}
	a.AlwaysAsks, a.Basis = true, fmt.Sprint(own, total)
	a.Warnings = append(a.Warnings, locales.New("spending.runs_a_day").With("Runs", locales.Number(lang, own)))
	if total > own {
		a.Warnings = append(a.Warnings, locales.New("spending.runs_in_all").With("Runs", locales.Number(lang, total)))
	}
	if job.Prompt != "" || s.digests.Inspect(job.Digest).UsesModel {
		a.Warnings = append(a.Warnings, locales.New("spending.each_run_counts"))
	}
	_, _, a.Refusal = env.Series(ctx, createName)
	return nil
}
