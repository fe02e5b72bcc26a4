package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"remora/test/kit/modeltest"
	"remora/test/kit/telegramtest"
)

// metric reads one figure of /metrics.
func (s stage) metric(b *testing.B, name string) float64 {
	resp, err := http.Get(s.bot.URL + "/metrics")
	if err != nil {
		b.Fatal(err)
	}
	defer resp.Body.Close()
	page, _ := io.ReadAll(resp.Body)
	match := regexp.MustCompile(`(?m)^` + name + ` (\S+)`).FindSubmatch(page)
	if match == nil {
		b.Fatalf("/metrics has no %s: %s", name, page)
	}
	value, _ := strconv.ParseFloat(string(match[1]), 64)
	return value
}

func BenchmarkOpenApprovals(b *testing.B) {
	const chats, wave = 10_000, 100
	s := newScriptedStage(b, 0, modeltest.Steps(modeltest.Call("run_shell", `{"command":"rm -rf old"}`), modeltest.Say("Done.")))
	// So many ids would not fit in one variable of the environment.
	s.bot.Env = slices.DeleteFunc(s.bot.Env, func(pair string) bool { return pair == owners(0) })
	if err := os.WriteFile(filepath.Join(s.bot.Dir, ".env"), []byte(owners(chats)), 0o600); err != nil {
		b.Fatal(err)
	}
	s.start()
	user := func(id int) *telegramtest.User { return s.telegram.User(int64(id), "Ana") }
	var card telegramtest.Message
	open := func(from, to int) (goroutines, private, resident float64) {
		for first := from; first <= to; first += wave {
			for id := first; id < first+wave; id++ {
				user(id).Say("clean up")
			}
			for id := first; id < first+wave; id++ {
				card = user(id).AwaitButton("Deny")
			}
		}
		// Idle connections close, and freed memory goes back to the system.
		time.Sleep(100 * time.Second)
		return s.metric(b, "go_goroutines"), s.bot.Memory("RssAnon"), s.bot.Memory("VmRSS")
	}
	goroutines, private, resident := open(1, wave)
	moreGoroutines, morePrivate, moreResident := open(wave+1, chats)
	atMost(b, moreGoroutines-goroutines, 5, "more-goroutines")
	report(b, morePrivate-private, "more-private-MiB")
	atMost(b, moreResident-resident, 10, "more-MiB")
	user(chats).Tap(card, "Deny")
	user(chats).Await("Done.")
}

// BenchmarkTenTimes holds the cost of ten times the work to ten times, with a tenth allowed for noise.
func BenchmarkTenTimes(b *testing.B) {
	for name, cost := range map[string]func(b *testing.B, times int) float64{"chats": costOfChats, "history": costOfHistory, "files": costOfFiles} {
		b.Run(name, func(b *testing.B) { atMost(b, cost(b, 10)/cost(b, 1), 11, "x-cpu") })
	}
}

func costOfChats(b *testing.B, times int) float64 {
	s := newStage(b, 300*times)
	s.start()
	before := cpuTime(b, s.bot)
	for id := range int64(300 * times) {
		roundTrip(s.telegram.User(id+1, "Ana"), "hi")
	}
	return cpuTime(b, s.bot) - before
}

// costOfHistory is that of a hundred turns in conversations that have had 15 or 150.
func costOfHistory(b *testing.B, times int) float64 {
	s := newStage(b, 10)
	s.start()
	talk := func(turns int, word string) {
		for i := range 10 * turns {
			roundTrip(s.telegram.User(int64(i%10+1), "Ana"), fmt.Sprintf("%s %05d", word, i))
		}
	}
	talk(15*times, "early")
	before := cpuTime(b, s.bot)
	talk(10, "late")
	return cpuTime(b, s.bot) - before
}

// costOfFiles is that of twenty turns that each change one of 1,000 or 10,000 files.
func costOfFiles(b *testing.B, times int) float64 {
	s := newScriptedStage(b, 1, func(req modeltest.Request) modeltest.Reply {
		if req.Step() == 0 {
			return modeltest.Call("write_file", fmt.Sprintf(`{"path":"0/0","content":%q}`, req.Asked()))
		}
		return modeltest.Say("re: " + regexp.MustCompile(`edit \d+`).FindString(req.Asked()))
	})
	for i := range 1000 * times {
		dir := filepath.Join(s.bot.Data, "workspaces", "telegram-1", fmt.Sprint(i/100))
		if err := os.MkdirAll(dir, 0o755); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), fmt.Append(nil, i), 0o644); err != nil {
			b.Fatal(err)
		}
	}
	s.start()
	before := cpuTime(b, s.bot)
	for i := range 20 {
		roundTrip(s.telegram.User(1, "Ana"), fmt.Sprintf("edit %02d", i))
	}
	return cpuTime(b, s.bot) - before
}
