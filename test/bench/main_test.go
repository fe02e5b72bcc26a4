// Package bench holds the speed targets. Each benchmark takes its own
// measurements once, reports them, and fails if it misses a target.
package bench

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"remora/test/kit/process"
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

// Fields of /proc/PID/stat, counted from the one after the name.
const parentField, firstCPUField = 1, 11

func procStat(b *testing.B, pid int) (fields []float64) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		b.Skipf("cannot read CPU times here: %v", err)
	}
	for field := range strings.FieldsSeq(string(stat[strings.LastIndexByte(string(stat), ')')+1:])) {
		value, _ := strconv.ParseFloat(field, 64)
		fields = append(fields, value)
	}
	return fields
}

// cpuMillis is the user and system time of a process and of its children that have ended.
func cpuMillis(b *testing.B, pid int) (millis float64) {
	for _, ticks := range procStat(b, pid)[firstCPUField:][:4] {
		millis += ticks * 10
	}
	return millis
}

// cpuTime is what a bot has used so far, in the kernel too, in milliseconds. Its children are left out.
func cpuTime(b *testing.B, bot *process.Bot) float64 {
	ticks := procStat(b, bot.PID())[firstCPUField:]
	return (ticks[0] + ticks[1]) * 10
}
