// Package bench holds the speed targets. Each benchmark takes its own
// measurements once, reports them, and fails if it misses a target.
package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"remora/internal/kit/process"
)

func TestMain(m *testing.M) { process.Main(m) }

// atMost reports a figure and holds it to an upper target. The unit has no spaces.
func atMost(b *testing.B, got, target float64, unit string) {
	b.Helper()
	report(b, got, unit)
	if got > target {
		b.Errorf("missed: %.3g %s, target at most %.3g", got, unit, target)
	}
}

// atLeast is atMost for a lower target.
func atLeast(b *testing.B, got, target float64, unit string) {
	b.Helper()
	report(b, got, unit)
	if got < target {
		b.Errorf("missed: %.3g %s, target at least %.3g", got, unit, target)
	}
}

// report logs as well, since a benchmark that fails prints no metrics.
func report(b *testing.B, got float64, unit string) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(got, unit)
	b.Logf("%.4g %s", got, unit)
}

// percentile returns the p-th percentile in milliseconds.
func percentile(samples []time.Duration, p int) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return float64(sorted[(len(sorted)-1)*p/100]) / float64(time.Millisecond)
}

// timed runs fn n times and returns how long each took.
func timed(n int, fn func()) []time.Duration {
	samples := make([]time.Duration, n)
	for i := range samples {
		start := time.Now()
		fn()
		samples[i] = time.Since(start)
	}
	return samples
}

// cpuTime is what a bot has used so far, in the kernel too, in milliseconds.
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
