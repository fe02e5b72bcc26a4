package schedules_test

import (
	"fmt"
	"strings"
	"testing"

	"remora/features/schedules/calendar"
	"remora/internal/chat"
	"remora/runtime/engine"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
)

func noModel(c *engine.Engine) { c.Models.Order = nil }

func TestDigestByButtonsAlone(t *testing.T) {
	needs.Cities(t)
	from(t, "2027-01-08 09:00", func(b *bot) {
		b.Say("/digest")
		times := b.tap("GitHub", "Next", "DE", "Working days")
		if _, offered := times.Button("summary"); offered {
			t.Error("a summary is offered with no model")
		}
		zones := b.tap("08:00")
		b.shows(b.tap("Berlin 10:00"), "📰 Google Trends 🇩🇪, Hacker News, GitHub\nEvery working day at 08:00\nNext: Monday 11 January 2027, 08:00 (Europe/Berlin)")
		if preview := b.gets("Saved", "ana/tide")[1]; preview.Bulk {
			t.Error("the preview waits behind bulk mail")
		}
		b.Tap(zones, "Berlin")
		b.gets()
		if len(b.jobs(rig.Home)) != 1 {
			t.Error("a double tap saved two")
		}
		b.Stop()
		b.until("2027-01-11 06:59")
		b.Start()
		if msg := b.until("2027-01-11 07:00", "Story 7")[0]; strings.Contains(msg.Text, "Story 2") || len(b.Model.Requests()) > 0 {
			t.Errorf("repeats the preview, or asked a model:\n%s", msg.Text)
		}
	}, noModel)
}

func TestDigestWithTypedAnswers(t *testing.T) {
	needs.Cities(t)
	from(t, "2027-01-08 09:00", func(b *bot) {
		b.sites.Set("/feed", `<rss><channel><item><title>Fresh bread</title></item></channel></rss>`)
		b.Say("/digest")
		b.tap("Hacker News", "Feed")
		b.fresh()
		answer := func(text, want string) {
			t.Helper()
			b.Say(text)
			b.gets(want)
		}
		answer("bakery.example/typo", "bakery.example is unavailable. It answered with HTTP 404.")
		answer("bakery.example/feed", "What should the digest cover")
		b.tap("Creator")
		answer("https://bakery.example/", "A creator is")
		answer("tiktok.com/@ana", "What should the digest cover")
		b.tap("✅ TikTok · @ana", "Next")
		answer("Narnia", "not a country")
		answer("iran", "When should it come")
		answer("25:00", "not a time of day")
		answer("۷:۴۵", "Which time zone")
		b.Say("Tehran")
		b.shows(b.gets("Google Trends 🇮🇷, bakery.example", "Fresh bread")[0], "Every day at 07:45")
	})
}

func TestDigestOnlyNowNeedsNoZoneAndLeavesNothing(t *testing.T) {
	from(t, "2027-01-08 09:00", func(b *bot) {
		b.Say("/digest")
		b.tap("Google", "Next", "Only now")
		b.gets("Fetching", "Story 1")
		if len(b.jobs(rig.Home)) > 0 {
			t.Error("a schedule is left")
		}
	})
}

func TestSchedulesList(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.Say("/schedules")
		b.gets("Nothing is scheduled")
		b.zone("UTC")
		b.create(home, `{"text":"water","cron":"0 12 * * *"}`, "Scheduled")
		b.Say("/schedules")
		b.shows(b.gets("water")[0], "1. ⏰ water\nEvery day at 12:00\nNext: Tuesday 5 January 2027, 12:00 (UTC)")
		b.tap("Run now")
		b.gets("⏰ water")
		b.shows(b.tap("Pause"), "Paused")
		b.until("2027-01-05 13:00")
		b.shows(b.tap("Resume"), "Next: Wednesday 6 January")
		b.shows(b.tap("Delete"), "Deleted: ⏰ water")
		if len(b.jobs(rig.Home)) > 0 {
			t.Error("not deleted")
		}
		b.tap("Undo")
		b.until("2027-01-06 12:00", "⏰ water")
		for i := range 7 {
			b.until(fmt.Sprintf("2027-01-06 12:%02d", i+1))
			b.Tool("schedule_create", fmt.Sprintf(`{"text":"job %d","in":"1d"}`, i+2))
		}
		b.Say("/schedules")
		b.shows(b.tap("▶"), "8. ⏰ job 8")
	})
}

func TestOnlyTheCreatorOrAnOwnerChangesThings(t *testing.T) {
	needs.Cities(t)
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.create(chat.Incoming{At: topic}, `{"text":"Ana's","at":"12:00","timezone":"UTC"}`, "Scheduled")
		b.Receive(chat.Incoming{At: topic, From: rig.Member, Group: true, Text: "/schedules"})
		b.TapAs(rig.Member, b.gets("Ana's")[0], "Delete")
		b.Await("Only its creator")
		b.Receive(chat.Incoming{At: topic, From: rig.Member, Group: true, Text: "/timezone Tokyo"})
		b.gets("owner")
		if len(b.jobs(topic)) != 1 {
			t.Error("a member deleted it")
		}
	})
}

func TestTimezone(t *testing.T) {
	needs.Cities(t)
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.Say("/timezone Berlim")
		b.gets("Did you mean")
		b.shows(b.tap("Berlin"), "10:00 (Europe/Berlin)")
		b.create(home, `{"text":"local","cron":"0 20 * * *"}`, "Scheduled")
		b.create(home, `{"text":"pinned","cron":"0 20 * * *","timezone":"Europe/London"}`, "Scheduled")
		b.Say("/timezone")
		b.shows(b.tap("Elsewhere", "Asia", "▶", "Kathmandu"), "14:45 (Asia/Kathmandu)")
		b.fresh()
		b.until("2027-01-05 14:15", "local")
		b.until("2027-01-05 19:59")
		b.until("2027-01-05 20:00", "pinned")

		b.Say("/timezone")
		b.Say("never mind, tell me a joke")
		b.gets("Which time zone", "re: never mind")
	})
}

func TestWithoutTheSystemsCitiesAFullNameIsAskedFor(t *testing.T) {
	if calendar.KnowsCities() {
		t.Skip("this machine has tzdata")
	}
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.Say("/timezone Berlin")
		b.gets("installs `tzdata`")
		b.Say("Europe/Berlin")
		b.gets("10:00 (Europe/Berlin)")
	})
}
