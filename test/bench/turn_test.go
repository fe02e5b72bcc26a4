package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
)

// settling is long enough for a bot to notice that it is idle.
const settling = 7 * time.Second

// An idle bot may have so many MiB resident, and so many of its own.
const mostIdle, mostIdleOwn = 64, 24

// stage is the real binary between the stand-ins, open to everyone on Telegram.
type stage struct {
	telegram *telegramtest.Server
	models   *modeltest.Server
	bot      *process.Bot
}

func newStage(b *testing.B, people int) stage { return newScriptedStage(b, people, nil) }

func newScriptedStage(b *testing.B, people int, script modeltest.Script) stage {
	s := stage{telegram: telegramtest.New(b), models: modeltest.New(b, script)}
	s.bot = process.New(b, slices.Concat(s.telegram.Env(), s.models.Env(), []string{modeltest.Cheap(b), owners(people)})...)
	return s
}

// owners lets in the people whose ids run from 1 to n.
func owners(n int) string {
	var ids []string
	for id := range n {
		ids = append(ids, fmt.Sprint("telegram:", id+1))
	}
	return "REMORA_OWNERS=" + strings.Join(ids, ",")
}

// roundTrip returns the time from a message to its reply.
func roundTrip(user *telegramtest.User, text string) time.Duration {
	start := time.Now()
	user.Say(text)
	return user.Await("re: " + text).At.Sub(start)
}

// commits returns how many a stopped bot's database has had.
func commits(b *testing.B, bot *process.Bot) (n int) {
	db, err := bbolt.Open(filepath.Join(bot.Data, "remora.db"), 0o600, &bbolt.Options{ReadOnly: true})
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	_ = db.View(func(tx *bbolt.Tx) error {
		n = tx.ID()
		return nil
	})
	return n
}

func BenchmarkMessageToReply(b *testing.B) {
	const chats, turns = 30, 10
	s := newStage(b, chats)
	s.bot.Start()
	started := cpuTime(b, s.bot)
	var samples []time.Duration
	for id := range int64(chats) {
		user := s.telegram.User(id+1, "Ana")
		for turn := range turns {
			samples = append(samples, roundTrip(user, fmt.Sprint("hi ", turn)))
			// Each message finds the machine idle, as a person's does.
			time.Sleep(10 * time.Millisecond)
		}
	}
	atMost(b, (cpuTime(b, s.bot)-started)/(chats*turns), 3, "cpu-ms/turn")
	var hurried []time.Duration
	for i := range int64(chats * turns) {
		hurried = append(hurried, roundTrip(s.telegram.User(i%chats+1, "Ana"), fmt.Sprintf("go %03d", i)))
	}
	s.bot.Stop()
	report(b, percentile(hurried, 50), "median-in-a-loop-ms")
	report(b, percentile(samples, 50), "median-ms")
	report(b, percentile(samples, 99), "p99-ms")
	report(b, float64(commits(b, s.bot))/(2*chats*turns), "commits/turn")
	atMost(b, float64(s.models.Requests()[0].Size), 8000, "hi-bytes")
}

func BenchmarkThousandChats(b *testing.B) {
	const chats = 1000
	s := newStage(b, chats)
	s.models.SetDelay(time.Second)
	s.start()
	atMost(b, s.rush(chats).Seconds(), 3, "all-answered-s")
	atMost(b, s.bot.Memory("VmHWM"), 180, "peak-MiB")
}

func BenchmarkThousandChatsPaced(b *testing.B) {
	const chats, limit = 1000, 30 // a second
	s := newStage(b, chats)
	s.telegram.LimitRates()
	s.models.SetDelay(time.Second)
	s.bot.Env = append(s.bot.Env, "REMORA_PACING=on")
	s.start()
	took := s.rush(chats).Seconds()
	report(b, took, "all-answered-s")
	atMost(b, took/(float64(chats)/limit), 1.1, "x-limit")
	atMost(b, float64(len(s.telegram.Calls("sendMessage"))-chats), 0, "refused")
}

// start returns once the bot polls.
func (s stage) start() {
	launched := time.Now()
	s.bot.Start()
	s.telegram.AwaitCall("getUpdates", launched)
}

// rush has so many people write at once, and returns how long the last one waited.
func (s stage) rush(chats int) (last time.Duration) {
	var users []*telegramtest.User
	for id := range int64(chats) {
		users = append(users, s.telegram.User(id+1, "Ana"))
	}
	start := time.Now()
	for _, user := range users {
		user.Say("hi")
	}
	for _, user := range users {
		last = max(last, user.Await("re: hi").At.Sub(start))
	}
	return last
}

func BenchmarkStart(b *testing.B) {
	s := newStage(b, 1)
	var samples []time.Duration
	for range 9 {
		s.bot.Kill()
		start := time.Now()
		s.bot.Launch()
		samples = append(samples, s.telegram.AwaitCall("getUpdates", start).At.Sub(start))
		time.Sleep(100 * time.Millisecond)
	}
	atMost(b, percentile(samples, 50), 200, "first-poll-ms")
	time.Sleep(settling)
	atMost(b, s.bot.Memory("VmRSS"), mostIdle, "idle-MiB")
	report(b, s.bot.Memory("VmHWM"), "peak-MiB")
	for i := range 100 {
		roundTrip(s.telegram.User(1, "Ana"), fmt.Sprintf("hi %03d", i))
	}
	time.Sleep(settling)
	atMost(b, s.bot.Memory("VmRSS"), mostIdle, "after-use-MiB")
	atMost(b, s.bot.Memory("RssAnon"), mostIdleOwn, "after-use-private-MiB")
}
