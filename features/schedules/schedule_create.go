package schedules

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"remora/approvals"
	"remora/features/digests"
	"remora/features/digests/trending"
	"remora/features/schedules/calendar"
	"remora/internal/chat"
	"remora/locales"
	"remora/store"
	"remora/tools"
)

const createTool = "schedule_create"

type createInput struct {
	Text     string       `json:"text,omitempty" max:"3000" jsonschema:"a reminder, sent as it is"`
	Prompt   string       `json:"prompt,omitempty" max:"8000" jsonschema:"a self-contained task that you will do then, with tools"`
	Digest   *digestInput `json:"digest,omitempty" jsonschema:"what is trending; needs no model, so prefer it to a prompt"`
	Cron     string       `json:"cron,omitempty" jsonschema:"to repeat: 'minute hour day month weekday' in local time, or '@every 90m'. '0 8 * * weekdays' follows the user's working week"`
	At       string       `json:"at,omitempty" jsonschema:"once, in local time: '18:00' or '2030-03-01 18:00'; Solar Hijri dates too"`
	In       string       `json:"in,omitempty" jsonschema:"once, from now: '90s', '2h', '3d'"`
	Timezone string       `json:"timezone,omitempty" jsonschema:"IANA name, only if the user gave a place or zone; never guess"`
}

type digestInput struct {
	Sources []sourceInput `json:"sources"`
	Region  string        `json:"region,omitempty" jsonschema:"country code, such as DE"`
	Count   int           `json:"count,omitempty" min:"1" max:"24" jsonschema:"stories a source; 5 by default"`
	Summary bool          `json:"summary,omitempty" jsonschema:"open with a short summary"`
	Videos  int           `json:"videos,omitempty" min:"0" max:"5" jsonschema:"top videos to attach"`
}

type sourceInput struct {
	Platform string `json:"platform" jsonschema:"google (a country's trends), hackernews, github, bluesky, mastodon, rss, youtube, x, tiktok or instagram"`
	Query    string `json:"query,omitempty" jsonschema:"a feed's URL, an @creator, or words to search for"`
}

func init() {
	tools.Register(tools.Spec[createInput]{
		Name: createTool, Capability: "schedule", Risk: approvals.Medium, Repeatable: true, Unlocked: true,
		Description: "Schedule one of text, prompt or digest, at one of cron, at or in. It is delivered to this conversation. Tell the user the next run with its zone.",
		Assess:      assessCreate,
		Run:         create,
	})
}

func assessCreate(ctx context.Context, env *tools.Env, in createInput, a *tools.Assessment) error {
	job, err := build(ctx, env, in)
	if err != nil {
		return err
	}
	lang := env.Settings.Language
	switch {
	case job.Cron != "":
		a.Title = locales.New("schedule.create_rule").Nest("Rule", calendar.Describe(lang, job.Cron))
	case in.In != "":
		a.Title = locales.New("schedule.create_span").Code("Span", in.In)
	default:
		a.Title = locales.New("schedule.create").Nest("Moment", calendar.Moment(lang, job.Next.In(Zone(job, env.Settings))))
		// "18:00" approved at 18:05 would be tomorrow's, so it is asked again.
		a.Basis = job.Next.UTC().String()
	}
	a.Preview = job.Text + job.Prompt
	if job.Digest != nil {
		spec, _ := json.MarshalIndent(job.Digest, "", " ")
		a.Preview, a.PreviewLanguage = string(spec), "json"
	}
	// A feed's address can carry data out just as a prompt can.
	if env.Outside && (job.Prompt != "" || job.Digest != nil && digests.HasFeed(*job.Digest)) {
		a.Risk, a.Reason = approvals.High, locales.New("schedule.outside")
	}
	return askIfFrequent(ctx, env, job, a)
}

func create(ctx context.Context, env *tools.Env, in createInput) (tools.Result, error) {
	job, err := build(ctx, env, in)
	if err != nil {
		return tools.Result{}, err
	}
	id, zone := chat.NewToken()[:6], Zone(job, env.Settings)
	result := tools.Result{Text: "Scheduled: " + describeForModel(id, job, env.Settings)}
	// The first zone that a chat names becomes its own, so that it is asked only once.
	adopt := env.Settings.Zone == "" && job.Zone != ""
	switch {
	case adopt:
		result.Text += fmt.Sprintf("\nThis chat's time zone is now %s; /timezone changes it.", zone)
	case env.Settings.Zone == "":
		result.Text += "\nThe chat's time zone is unknown, so say how long from now that is, not the UTC time."
	}
	if adopt || job.Zone == env.Settings.Zone {
		job.Zone = ""
	}
	if job.At.Platform == "" {
		result.Text += "\nNothing will be delivered: this call was not made in a chat with a running bot."
	}
	result.Commit = func(tx *store.Tx) {
		if adopt {
			SetZone(tx, zone)
		}
		Plan(tx, id, job)
	}
	return result, nil
}

func given(values ...bool) (n int) {
	for _, set := range values {
		if set {
			n++
		}
	}
	return n
}

// build checks a call and returns the schedule that it would make now.
func build(ctx context.Context, env *tools.Env, in createInput) (job Schedule, err error) {
	run := env.Run
	job = Schedule{
		At: cmp.Or(env.At, env.Settings.Home), Creator: run.Starter, Created: time.Now(), Outside: env.Outside,
		Text: strings.TrimSpace(in.Text), Prompt: strings.TrimSpace(in.Prompt),
	}
	if job.Terms, err = tools.Service[tools.Children](env.Services).Terms(env, ""); err != nil {
		return job, err
	}
	switch {
	case run.Terms.Origin == store.FromSchedule || run.Terms.Scheduled:
		return job, errors.New("a scheduled run cannot create schedules. Its time has come: do the task, or give the reminder, now")
	case given(job.Text != "", job.Prompt != "", in.Digest != nil) != 1 || given(in.Cron != "", in.At != "", in.In != "") != 1:
		return job, errors.New(`give one of text, prompt and digest, and one of cron, at and in, such as {"text":"Call home","at":"18:00"}`)
	case job.Prompt != "" && run.Starter.Role == chat.Guest:
		return job, errors.New("this user may schedule reminders and digests, but not prompts")
	}
	if err := setTime(&job, in, env.Settings); err != nil {
		return job, err
	}
	if d := in.Digest; d != nil {
		spec := digests.Digest{Region: d.Region, Count: d.Count, Summary: d.Summary, Videos: d.Videos}
		for _, source := range d.Sources {
			spec.Sources = append(spec.Sources, trending.Source(source))
		}
		if spec, err = digests.Check(spec, cmp.Or(job.Zone, env.Settings.Zone)); err != nil {
			return job, err
		}
		job.Digest = &spec
	}
	return job, env.Records.View(ctx, Room)
}
