package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"remora/internal/kit/modeltest"
	"remora/internal/kit/process"
	"remora/internal/kit/telegramtest"
)

// stage is the real binary between the stand-ins, open to everyone on Telegram.
type stage struct {
	telegram *telegramtest.Server
	models   *modeltest.Server
	bot      *process.Bot
}

func newStage(b *testing.B, people int) stage {
	s := stage{telegram: telegramtest.New(b), models: modeltest.New(b, nil)}
	var owners []string
	for id := range people {
		owners = append(owners, fmt.Sprint("telegram:", id+1))
	}
	s.bot = process.New(b, slices.Concat(s.telegram.Env(), s.models.Env(), []string{"REMORA_OWNERS=" + strings.Join(owners, ",")})...)
	return s
}

// roundTrip returns the time from a message to its reply.
func roundTrip(user *telegramtest.User, text string) time.Duration {
	start := time.Now()
	user.Say(text)
	return user.Await("re: " + text).At.Sub(start)
}

// yardstick returns what makes one plain bbolt commit, on the same disk as the bot's data.
func yardstick(b *testing.B) (commit func()) {
	db, err := bbolt.Open(filepath.Join(b.TempDir(), "yardstick.db"), 0o600, nil)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = db.Close() })
	n := 0
	return func() {
		n++
		err := db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte("b"))
			if err != nil {
				return err
			}
			return bucket.Put(fmt.Append(nil, n), make([]byte, 200))
		})
		if err != nil {
			b.Fatal(err)
		}
	}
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

// cpuTime is what the bot has used so far, in milliseconds.
func cpuTime(b *testing.B, bot *process.Bot) float64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", bot.PID()))
	if err != nil {
		b.Skipf("cannot read the bot's CPU time here: %v", err)
	}
	var user, system float64
	fields := strings.Fields(string(stat))
	if _, err := fmt.Sscan(fields[13]+" "+fields[14], &user, &system); err != nil {
		b.Fatal(err)
	}
	return (user + system) * 10 // clock ticks are hundredths of a second
}

func BenchmarkMessageToReply(b *testing.B) {
	const chats, turns = 30, 10
	s := newStage(b, chats)
	s.bot.Start()
	commit, started := yardstick(b), cpuTime(b, s.bot)
	var samples, lone []time.Duration
	for id := range int64(chats) {
		user := s.telegram.User(id+1, "Ana")
		for turn := range turns {
			samples = append(samples, roundTrip(user, fmt.Sprint("hi ", turn)))
			// Messages and commits take turns, and each finds the machine idle, as a person's message does.
			time.Sleep(5 * time.Millisecond)
			lone = append(lone, timed(1, commit)...)
			time.Sleep(5 * time.Millisecond)
		}
	}
	report(b, (cpuTime(b, s.bot)-started)/(chats*turns), "cpu-ms/turn")
	var hurried []time.Duration
	for i := range int64(chats * turns) {
		hurried = append(hurried, roundTrip(s.telegram.User(i%chats+1, "Ana"), fmt.Sprintf("go %03d", i)))
	}
	s.bot.Stop()
	report(b, percentile(hurried, 50), "median-in-a-loop-ms")
	report(b, percentile(samples, 50), "median-ms")
	report(b, percentile(samples, 99), "p99-ms")
	report(b, percentile(lone, 50), "commit-ms")
	report(b, percentile(timed(300, commit), 50), "commit-in-a-loop-ms")
	report(b, float64(commits(b, s.bot))/(2*chats*turns), "commits/turn")
	atMost(b, percentile(samples, 50)/percentile(lone, 50), 10, "x-commit")
	atMost(b, float64(s.models.Requests()[0].Size), 8000, "hi-bytes")
}

func BenchmarkThousandChats(b *testing.B) {
	const chats = 1000
	s := newStage(b, chats)
	s.models.SetDelay(time.Second)
	launched := time.Now()
	s.bot.Start()
	s.telegram.AwaitCall("getUpdates", launched)
	var users []*telegramtest.User
	for id := range int64(chats) {
		users = append(users, s.telegram.User(id+1, "Ana"))
	}
	start := time.Now()
	for _, user := range users {
		user.Say("hi")
	}
	var last time.Duration
	for _, user := range users {
		last = max(last, user.Await("re: hi").At.Sub(start))
	}
	atMost(b, last.Seconds(), 3, "all-answered-s")
	atMost(b, s.bot.Memory("VmHWM"), 150, "peak-MiB")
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
	time.Sleep(time.Second)
	report(b, s.bot.Memory("VmRSS"), "idle-MiB")
}
