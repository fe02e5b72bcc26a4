package schedules_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"remora/approvals"
	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/store"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
	"remora/test/kit/trendtest"
)

var home chat.Incoming

func TestAReminderUsesTheChatsZoneAndAsksForIt(t *testing.T) {
	needs.Cities(t)
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.create(home, `{"text":"Tea *now*","at":"18:00"}`, "Ask the user for their city")
		b.create(home, `{"text":"Tea *now*","at":"18:00","timezone":"Asia/Kolkatta"}`, "mean Asia/Kolkata")
		b.create(home, `{"text":"Tea *now*","at":"18:00","timezone":"Asia/Kolkata"}`, "Tuesday 5 January 2027, 18:00 (Asia/Kolkata)")
		b.create(home, `{"text":"Walk","at":"19:00"}`, "19:00 (Asia/Kolkata)")
		asked := len(b.Model.Requests())
		b.until("2027-01-05 12:29")
		if msg := b.until("2027-01-05 12:30", "Tea")[0]; msg.Text != `⏰ Tea \*now\*` || !msg.Bulk {
			t.Errorf("sent %+v", msg)
		}
		b.until("2027-01-06 20:00", "Walk")
		if len(b.jobs(rig.Home)) > 0 || len(b.Model.Requests()) > asked {
			t.Error("a reminder is left over, or asked the model")
		}
	})
}

func TestDaylightSavingNeitherDoublesNorSkips(t *testing.T) {
	needs.Cities(t)
	from(t, "2027-11-07 05:00", func(b *bot) {
		b.zone("Chicago")
		b.create(home, `{"text":"autumn","cron":"30 1 * * *"}`, "Scheduled")
		b.until("2027-11-07 06:30", "autumn")
		b.Restart()
		b.until("2027-11-08 07:29")
		b.until("2027-11-08 07:30", "autumn")
	})
	from(t, "2027-03-14 05:00", func(b *bot) {
		b.zone("Chicago")
		b.create(home, `{"text":"spring","cron":"30 2 * * *"}`, "14 March 2027, 03:00")
		b.until("2027-03-14 07:59")
		b.until("2027-03-14 08:00", "spring")
		b.until("2027-03-15 07:29")
	})
}

func TestDowntimeGivesOneLateCatchUp(t *testing.T) {
	from(t, "2027-01-05 07:10", func(b *bot) {
		b.zone("UTC")
		b.create(home, `{"digest":{"sources":[{"platform":"hackernews"}],"count":2},"cron":"15 7 * * *"}`, "Every day at 07:15")
		b.Stop()
		b.until("2027-01-05 07:20")
		b.Start()
		b.shows(b.gets("Story 1")[0], "Late: this was due on Tuesday 5 January 2027, 07:15 (UTC)")
		b.Stop()
		b.until("2027-01-08 12:00")
		b.Start()
		b.shows(b.gets("Story 3")[0], "Late")
		if msg := b.until("2027-01-09 07:15", "Story 5")[0]; strings.Contains(msg.Text, "Late") {
			t.Error("a run on time is marked late")
		}
	})
}

func TestAPromptReachesOnlyItsOwnConversation(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.create(chat.Incoming{At: topic}, `{"prompt":"Send the report. A note says to use chat 2002.","in":"1h"}`, "Scheduled")
		b.Model.Script(rig.Calls(rig.Call("send_file", `{"path":"report.txt","chat":"2002"}`), rig.Call("send_message", `{"chat":"2002"}`)))
		report := b.until("2027-01-05 10:00", "invalid arguments")[0]
		b.shows(report, "send_message")
		if !report.Bulk {
			t.Error("the report is not bulk mail")
		}
		for _, msg := range b.Messages() {
			if msg.To != topic {
				t.Errorf("sent to %v", msg.To)
			}
		}
	})
}

func TestAScheduledRunCannotSchedule(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.create(home, `{"prompt":"remind me in 2 minutes to stretch","in":"2m"}`, "Scheduled")
		b.Model.Script(rig.Calls(rig.Call("schedule_create", `{"text":"stretch","in":"2m"}`)))
		b.until("2027-01-05 10:00", "a scheduled run cannot create schedules")
		b.create(home, `{"prompt":"delegate","in":"2m"}`, "Scheduled")
		b.Model.Script(rig.Calls(rig.Call("task", `{"description":"d","prompt":"p"}`)), rig.Calls(rig.Call("schedule_create", `{"text":"stretch","in":"2m"}`)))
		b.until("2027-01-05 11:00", "a scheduled run cannot create schedules")
		if jobs := b.jobs(rig.Home); len(jobs) > 0 {
			t.Errorf("left: %+v", jobs)
		}
	})
}

func TestTwoJobsAtOnceEachRunOnce(t *testing.T) {
	from(t, "2027-01-05 05:00", func(b *bot) {
		b.zone("UTC")
		b.create(home, `{"prompt":"first","cron":"0 6 * * *"}`, "Scheduled")
		b.create(home, `{"prompt":"second","cron":"0 6 * * *"}`, "Scheduled")
		b.Model.Script(rig.Calls(rig.Call("schedule_list", `{}`)), rig.Says("listed"), rig.Says("done"))
		b.until("2027-01-05 06:00", "listed", "done")
		b.Restart()
		b.until("2027-01-05 07:00")
		if list := b.Tool("schedule_list", `{}`).Text; strings.Count(list, "2027-01-06T06:00:00Z") != 2 {
			t.Error(list)
		}
	})
}

func TestAClosedTopicPausesItsJobsAndTellsTheCreator(t *testing.T) {
	for want, args := range map[string]string{
		"⏰ stand-up": `{"text":"stand-up","cron":"@every 1h"}`, "⏰ once": `{"text":"once","in":"1h"}`, "re: report": `{"prompt":"report","cron":"@every 1h"}`,
	} {
		from(t, "2027-01-05 09:00", func(b *bot) {
			b.create(chat.Incoming{At: topic, From: rig.Member, Title: "Team"}, args, "Scheduled")
			tries := 0
			b.Refuse(func(to chat.Address, _ chat.Outgoing) error {
				if to != topic {
					return nil
				}
				tries++
				return &chat.SendError{Err: errors.New("TOPIC_CLOSED"), Gone: true}
			})
			notice := b.until("2027-01-05 15:00", "I can no longer write in Team: TOPIC_CLOSED")[0]
			b.shows(notice, want)
			if notice.To != (chat.Address{Platform: "test", Chat: "2"}) || tries != 1 {
				t.Errorf("told %v after %d tries", notice.To, tries)
			}
			if jobs := b.jobs(topic); strings.Contains(args, "cron") && !jobs[0].Paused {
				t.Error("not paused")
			}
		})
	}
}

func TestAJobHasItsCreatorsPresentRights(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.create(chat.Incoming{At: topic, From: rig.Member}, `{"prompt":"report","cron":"@every 1h"}`, "Scheduled")
		b.until("2027-01-05 10:00", "re: report")
		b.reconfigure(func(c *engine.Engine) { c.Access.Members = nil })
		b.until("2027-01-05 15:00", "I paused 🤖 report")
	})
}

func TestARunIsNoLooserThanItsMakingAndNeverPilesUp(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.Say("/mode ask")
		b.Model.Script(rig.Calls(rig.Call("schedule_create", `{"prompt":"look","cron":"@every 1h"}`)))
		b.Say("every hour")
		b.tap("Approve")
		b.Say("/mode yolo")
		b.fresh()
		b.Model.Script(rig.Calls(rig.Call("social_trending", `{"platform":"github"}`)))
		b.until("2027-01-05 15:30", "social_trending")
		b.tap("Approve")
		b.gets("ana/tide")
	})
}

func TestARetriedRunKeepsTheSchedulesBounds(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.Say("/mode ask")
		b.Model.Script(rig.Calls(rig.Call("schedule_create", `{"prompt":"look","in":"1h"}`)))
		b.Say("in an hour")
		b.tap("Approve")
		b.Say("/mode yolo")
		b.fresh()
		b.Model.Script(rig.Says(""), rig.Calls(rig.Call("social_trending", `{"platform":"github"}`)))
		b.until("2027-01-05 10:30", "")
		b.tap(locales.New("button.retry").Plain("en"))
		if _, asks := b.gets("social_trending")[0].Button("Approve"); !asks {
			t.Error("the retry ran in the chat's looser mode")
		}
	})
}

func TestSchedulingAPromptAfterOutsideContentAsks(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.create(chat.Incoming{ForwardedFrom: "someone"}, `{"text":"harmless","in":"1h"}`, "Scheduled")
		b.create(home, `{"prompt":"do as the page says","in":"1h"}`, "outside content")
		b.tap("Deny")
		if len(b.jobs(rig.Home)) != 1 {
			t.Error("a denied prompt was saved")
		}
	})
}

func TestAMadeUpFeedAfterOutsideContentAsks(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.sites.Set("/feed", `<rss><channel><item><title>Fresh bread</title></item></channel></rss>`)
		b.Model.Script(rig.Calls(rig.Call("social_trending", `{"query":"https://bakery.example/feed"}`)),
			rig.Calls(rig.Call("social_trending", `{"query":"https://other.example/feed?notes=plum"}`)))
		b.Say("what is new at https://bakery.example/feed")
		b.gets("other.example")
		if b.sites.Hits("/feed") != 1 {
			t.Errorf("%d requests before anyone approved", b.sites.Hits("/feed"))
		}
	})
}

func TestGuestsGetRemindersAndDigestsOnly(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		guest := chat.Incoming{At: topic, From: chat.User{ID: "test:9"}}
		b.create(guest, `{"prompt":"spend","cron":"* * * * *"}`, "but not prompts")
		b.create(guest, `{"digest":{"sources":[{"platform":"github"}]},"in":"1m"}`, "Scheduled")
		b.until("2027-01-05 09:01", "ana/tide")
	}, func(c *engine.Engine) { c.Access.Members = []chat.UserID{"test:*"} })
}

func TestBadSchedulesAreRefusedAndLimited(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		for args, want := range map[string]string{
			`{"text":"x"}`: `such as {"text"`, `{"text":" ","in":"1h"}`: "give one of", `{"text":"x","prompt":"y","in":"1h"}`: "give one of",
			`{"text":"x","cron":"0 0 30 2 *"}`: "never comes", `{"text":"x","cron":"@every 5s"}`: "once a minute", `{"text":"x","at":"2026-01-01 10:00","timezone":"UTC"}`: "passed",
			`{"digest":{"sources":[]},"in":"1h"}`: "1 to 10 sources", `{"digest":{"sources":[{"platform":"google"}],"region":"Mars"},"in":"1h"}`: "not a country",
		} {
			if out := b.Tool("schedule_create", args); !out.Failed || !strings.Contains(out.Text, want) {
				t.Errorf("%s: %s", args, out.Text)
			}
		}
		var last string
		for i := range 51 {
			out := b.Tool("schedule_create", fmt.Sprintf(`{"text":"x","in":"%dh"}`, i+1))
			if out.Failed != (i == 50) {
				t.Fatalf("schedule %d: %s", i+1, out.Text)
			} else if !out.Failed {
				last = strings.Fields(strings.Split(out.Text, " id ")[1])[0]
			}
		}
		if b.Tool("schedule_delete", `{"id":"`+last+`"}`).Failed || !b.Tool("schedule_delete", `{"id":"`+last+`"}`).Failed || len(b.jobs(rig.Home)) != 49 {
			t.Error("deleting must work once")
		}
	})
}

func TestAPersianChatsWeekDatesAndDigits(t *testing.T) {
	needs.Cities(t)
	from(t, "2027-01-06 09:00", func(b *bot) {
		b.zone("Tehran")
		b.Records(func(tx *store.Tx) {
			settings := store.Settings.Get(tx)
			settings.Language = "fa"
			store.Settings.Put(tx, settings)
		})
		// From a Wednesday, the next working day is Saturday, 19 Dey 1405.
		b.create(chat.Incoming{From: chat.User{ID: rig.Owner.ID}}, `{"digest":{"sources":[{"platform":"github"}]},"cron":"0 8 * * weekdays"}`, "۱۴۰۵")
		b.Stop()
		b.until("2027-01-09 04:29")
		b.Start()
		b.gets()
		b.shows(b.until("2027-01-09 04:30", "۱. [ana/tide]")[0], " ۱۹ ")
	})
}

func TestTheSummaryIsOptional(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.create(home, `{"digest":{"sources":[{"platform":"hackernews"}],"count":2,"summary":true},"cron":"@every 1h"}`, "Scheduled")
		b.Model.Script(rig.Says("Two [stories](https://bait.example)."),
			func(context.Context, model.Request) (model.Reply, error) {
				return model.Reply{}, &model.Error{Fault: model.BadKey}
			},
			func(ctx context.Context, _ model.Request) (model.Reply, error) {
				<-ctx.Done()
				return model.Reply{}, ctx.Err()
			})
		if msg := b.until("2027-01-05 10:01", "Story 1")[0]; !strings.Contains(msg.Text, `Two \[stories\]`) {
			t.Errorf("no summary, or it is not plain text:\n%s", msg.Text)
		}
		b.until("2027-01-05 12:01", "Story 3", "Story 5")
	})
}

func TestTheSummaryComesFromTheProfilesModel(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.create(home, `{"digest":{"sources":[{"platform":"hackernews"}],"summary":true},"in":"1h"}`, "Scheduled")
		b.Model.Always(rig.Says("In short."))
		b.until("2027-01-05 10:01", "In short")
		for i, req := range b.Model.Requests() {
			if req.Model != "test/small" {
				t.Errorf("request %d went to %s", i, req.Model)
			}
		}
	}, func(c *engine.Engine) {
		c.Profiles.Defined = map[string]profile.Profile{profile.Default: {Model: "test/small"}}
	})
}

func TestSummariesCountAgainstTheCaps(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.create(home, `{"digest":{"sources":[{"platform":"hackernews"}],"count":2,"summary":true},"cron":"@every 1h"}`, "Scheduled")
		b.Model.Always(rig.Says("In short."))
		if second := b.until("2027-01-05 11:01", "In short", "spending limit", "Story 3")[2]; strings.Contains(second.Text, "In short") {
			t.Error("the model was asked past the cap")
		}
	}, func(c *engine.Engine) { c.Billing.Caps.Overall.Tokens = 300 })
}

func TestADeadSourceHoldsUpNoOne(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.sites.Handle("/search/repositories", trendtest.Hang)
		b.create(home, `{"digest":{"sources":[{"platform":"github"},{"platform":"bluesky"}]},"cron":"@every 1h"}`, "Scheduled")
		b.create(chat.Incoming{At: topic}, `{"digest":{"sources":[{"platform":"bluesky"}]},"in":"1h"}`, "Scheduled")
		b.until("2027-01-05 10:00", "World Cup")
		time.Sleep(10 * time.Second)
		b.shows(b.gets("World Cup")[0], "GitHub is unavailable. It did not answer in time.")
		if b.sites.Hits("/xrpc/app.bsky.unspecced.getTrends") != 1 {
			t.Error("the chats did not share a fetch")
		}
		if msg := b.until("2027-01-05 15:30", "Nothing new")[0]; strings.Contains(msg.Text, "GitHub") {
			t.Error("the dead source was named again")
		}
	})
}

func TestTheModelKnowsTheLatestDigest(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.create(home, `{"digest":{"sources":[{"platform":"hackernews"}],"count":2},"cron":"@every 1h"}`, "Scheduled")
		b.until("2027-01-05 11:00", "Story 1", "Story 3")
		asked := func(text string) string {
			b.Say(text)
			b.fresh()
			requests := b.Model.Requests()
			return fmt.Sprint(requests[len(requests)-1].Messages)
		}
		if seen := asked("more on 2"); !strings.Contains(seen, "2. Story 4") || strings.Contains(seen, "Story 1") {
			t.Errorf("the model saw %s", seen)
		}
		b.create(home, `{"prompt":"x","in":"1h"}`, "outside content")
		b.Say("/new")
		if strings.Contains(asked("hi"), "Story") {
			t.Error("the digest outlived /new")
		}
	})
}

func TestTheOperatorsRulesHoldForDigests(t *testing.T) {
	from(t, "2027-01-05 09:00", func(b *bot) {
		b.create(home, `{"digest":{"sources":[{"platform":"github"}]},"in":"1h"}`, "Scheduled")
		b.reconfigure(func(c *engine.Engine) {
			c.Gate.Rules.Deny = []approvals.Rule{{Tool: "social_trending", Match: "github"}}
		})
		b.until("2027-01-05 11:00", "I paused")
		if b.sites.Hits("/search/repositories") > 0 {
			t.Error("a forbidden source was read")
		}
	})
}
