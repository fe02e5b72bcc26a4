package bench

import (
	"fmt"
	"testing"
	"time"

	"remora/test/kit/modeltest"
)

// BenchmarkLongConversation compares the 250 turns from the 100th with the 250
// that end at the 10,000th: each span holds the same number of compactions, near enough.
func BenchmarkLongConversation(b *testing.B) {
	const turns, early, span = 10_000, 100, 250
	s := newStage(b, 1)
	s.models = modeltest.New(b, func(req modeltest.Request) modeltest.Reply {
		if len(req.Tools) == 0 {
			return modeltest.Say("The user counts.")
		}
		return modeltest.Echo(req)
	})
	s.bot.Env = append(s.bot.Env, s.models.Env(modeltest.Compatible)...)
	s.bot.Start()
	user := s.telegram.User(1, "Ana")
	var samples []time.Duration
	var cpu []float64
	for turn := range turns + 1 {
		if turn == early || turn == early+span || turn == turns-span || turn == turns {
			cpu = append(cpu, cpuTime(b, s.bot))
		}
		samples = append(samples, roundTrip(user, fmt.Sprintf("turn %05d", turn)))
	}
	report(b, (cpu[1]-cpu[0])/span, "early-cpu-ms")
	report(b, percentile(samples[early:early+span], 50), "early-ms")
	report(b, percentile(samples[turns-span:], 50), "late-ms")
	atMost(b, (cpu[3]-cpu[2])/(cpu[1]-cpu[0]), 1.2, "x-early-cpu")
}
