package bench

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"remora/test/kit/anybot"
	"remora/test/kit/process"
)

const crowd = 200

// contender is any bot between the lenient stand-ins.
type contender struct {
	name    string
	world   *anybot.Server
	bot     *process.Bot
	samples []time.Duration
}

func enter(b *testing.B, name, command string) *contender {
	c := &contender{name: name, world: anybot.New(b)}
	c.bot = process.New(b, "TELEGRAM_BOT_TOKEN="+anybot.Token, "TELEGRAM_API_URL="+c.world.URL, "COMPATIBLE_BASE_URL="+c.world.URL+"/v1",
		"REMORA_MODEL=compatible/bench", owners(2*crowd))
	if command != "" {
		c.bot.Binary = filepath.Join(c.bot.Dir, "start")
		if err := os.WriteFile(c.bot.Binary, []byte("#!/bin/sh\nexec "+command+"\n"), 0o700); err != nil {
			b.Fatal(err)
		}
	}
	start := time.Now()
	c.bot.Launch()
	select {
	case <-c.world.Polled:
	case <-c.bot.Exited():
		b.Fatalf("%s ended before it polled", name)
	}
	report(b, time.Since(start).Seconds()*1000, name+"-first-poll-ms")
	return c
}

func (c *contender) await(b *testing.B, reply <-chan time.Time) (at time.Time) {
	select {
	case at = <-reply:
	case <-time.After(2 * time.Minute):
		b.Fatalf("%s did not answer", c.name)
	}
	return at
}

// BenchmarkPeer measures Remora and the bot that the command in BENCH_PEER starts, turn by turn.
// That command finds TELEGRAM_BOT_TOKEN, TELEGRAM_API_URL, COMPATIBLE_BASE_URL and an empty HOME, and must exec the bot.
func BenchmarkPeer(b *testing.B) {
	const chats, turns = 30, 10
	if os.Getenv("BENCH_PEER") == "" {
		b.Skip("BENCH_PEER names no bot to compare with")
	}
	both := [2]*contender{enter(b, "remora", ""), enter(b, "peer", os.Getenv("BENCH_PEER"))}
	time.Sleep(settling)
	var cpu [2]float64
	for i, c := range both {
		report(b, c.bot.Memory("VmRSS"), c.name+"-idle-MiB")
		report(b, c.bot.Memory("RssAnon"), c.name+"-idle-own-MiB")
		cpu[i] = -cpuTime(b, c.bot)
	}
	atMost(b, both[0].bot.Memory("VmRSS"), mostIdle, "idle-MiB")
	atMost(b, both[0].bot.Memory("RssAnon"), mostIdleOwn, "idle-own-MiB")
	for turn := range chats * turns {
		for _, c := range both {
			start := time.Now()
			c.samples = append(c.samples, c.await(b, c.world.Ask(turn%chats+1)).Sub(start))
			// Each bot gets under ten messages a second, so that no pacing of its own holds it back.
			time.Sleep(55 * time.Millisecond)
		}
	}
	for i, c := range both {
		cpu[i] = (cpu[i] + cpuTime(b, c.bot)) / (chats * turns)
		report(b, percentile(c.samples, 50), c.name+"-median-ms")
		report(b, percentile(c.samples, 99), c.name+"-p99-ms")
		report(b, cpu[i], c.name+"-cpu-ms")
		report(b, c.bot.Memory("VmRSS"), c.name+"-after-MiB")
		report(b, c.rush(b).Seconds(), c.name+"-crowd-s")
	}
	atMost(b, percentile(both[0].samples, 50)/percentile(both[1].samples, 50), 0.5, "x-peer-latency")
	atMost(b, cpu[0]/cpu[1], 0.5, "x-peer-cpu")
}

// rush returns how long a crowd of new chats waits for a model that takes a second.
func (c *contender) rush(b *testing.B) (longest time.Duration) {
	c.world.SetDelay(time.Second)
	start := time.Now()
	var replies []<-chan time.Time
	for i := range crowd {
		replies = append(replies, c.world.Ask(crowd+1+i))
	}
	for _, reply := range replies {
		longest = max(longest, c.await(b, reply).Sub(start))
	}
	return longest
}
