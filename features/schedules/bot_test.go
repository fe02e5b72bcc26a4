package schedules_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"remora/features/digests/trending"
	_ "remora/features/downloads"
	"remora/features/schedules"
	_ "remora/features/schedules"
	"remora/internal/chat"
	"remora/runtime/engine"
	"remora/store"
	"remora/test/kit/rig"
	"remora/test/kit/trendtest"
	_ "remora/tools/core"
)

var topic = chat.Address{Platform: "test", Chat: "-100", Thread: "12"}

type bot struct {
	*rig.Rig
	t       *testing.T
	sites   *trendtest.Sites
	sources *trending.Sources
	read    int
	changed func(*engine.Engine)
}

func utc(text string) time.Time {
	t, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return t
}

// from runs a test under fake time that begins at a moment in UTC.
func from(t *testing.T, start string, test func(*bot), setUp ...func(*engine.Engine)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(utc(start)))
		b := &bot{t: t, sites: trendtest.New(), changed: func(*engine.Engine) {}}
		b.sources = b.sites.Sources()
		b.Rig = rig.New(t, append(setUp, func(c *engine.Engine) {
			b.changed(c)
			schedules.Add(schedules.Parts{
				Store: c.Store, Access: c.Access, Gate: c.Gate, Models: c.Models, Money: c.Billing, Intake: c.Intake, Delivery: c.Outbox,
				Handlers: c.Handlers, Log: c.Log, Sources: b.sources,
			})
		})...)
		test(b)
	})
}

// reconfigure restarts the bot with other settings.
func (b *bot) reconfigure(change func(*engine.Engine)) {
	b.changed = change
	b.Restart()
}

// fresh returns the messages, step cards aside, that came since it was last called.
func (b *bot) fresh() (messages []rig.Message) {
	synctest.Wait()
	all := b.Messages()
	for _, msg := range all[b.read:] {
		if msg.Steps == nil {
			messages = append(messages, msg)
		}
	}
	b.read = len(all)
	return messages
}

// until lets time pass, and wants exactly one message for each text, in order.
func (b *bot) until(moment string, texts ...string) []rig.Message {
	b.t.Helper()
	time.Sleep(time.Until(utc(moment)))
	return b.gets(texts...)
}

func (b *bot) gets(texts ...string) []rig.Message {
	b.t.Helper()
	messages := b.fresh()
	ok := len(messages) == len(texts)
	var got []string
	for i, msg := range messages {
		got = append(got, msg.Plain())
		ok = ok && strings.Contains(msg.Plain(), texts[i])
	}
	if !ok {
		b.t.Fatalf("by %v came %q, want %q", time.Now().UTC(), got, texts)
	}
	return messages
}

// create has the model make a schedule for a message, and wants the tool's answer to hold a text.
func (b *bot) create(msg chat.Incoming, args, want string) {
	b.t.Helper()
	b.Model.Script(rig.Calls(rig.Call("schedule_create", args)))
	msg.Text, msg.Group = "schedule it", msg.At == topic
	b.Receive(msg)
	b.gets(want)
}

func (b *bot) zone(name string) {
	b.t.Helper()
	b.Say("/timezone " + name)
	b.gets("This chat's time")
}

func (b *bot) jobs(at chat.Address) (jobs []schedules.Schedule) {
	synctest.Wait()
	_ = b.Store.View(b.t.Context(), at.Mint(), func(tx *store.Tx) error {
		for _, row := range schedules.List(tx) {
			jobs = append(jobs, row.Value)
		}
		return nil
	})
	return jobs
}

// tap presses the newest buttons that have these labels, in turn.
func (b *bot) tap(labels ...string) (last rig.Message) {
	b.t.Helper()
	for _, label := range labels {
		synctest.Wait()
		all := b.Messages()
		i := len(all) - 1
		for _, ok := all[i].Button(label); !ok && i > 0; _, ok = all[i].Button(label) {
			i--
		}
		b.Tap(all[i], label)
		synctest.Wait()
		last = b.Messages()[i]
	}
	return last
}

func (b *bot) shows(msg rig.Message, want string) {
	b.t.Helper()
	if !strings.Contains(strings.ReplaceAll(msg.Plain(), "  \n", "\n"), want) {
		b.t.Errorf("no %q in:\n%s", want, msg.Plain())
	}
}
