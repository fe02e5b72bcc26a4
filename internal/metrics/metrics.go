// Package metrics counts what this process does, for Prometheus. Every label comes
// from a small fixed set, and none from a chat.
package metrics

import (
	"fmt"
	"io"
	"time"

	"github.com/VictoriaMetrics/metrics"
)

var seconds = []float64{0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300}

func count(format string, labels ...any) {
	metrics.GetOrCreateCounter(fmt.Sprintf(format, labels...)).Inc()
}

func measure(began time.Time, format string, labels ...any) {
	metrics.GetOrCreatePrometheusHistogramExt(fmt.Sprintf(format, labels...), seconds).UpdateDuration(began)
}

func outcome(failed bool) string {
	if failed {
		return "failed"
	}
	return "ok"
}

// Turn counts a run that has ended.
func Turn(failed bool) { count("remora_turns_total{result=%q}", outcome(failed)) }

// ModelCall counts one request to a provider. Its result is "ok" or the kind of fault.
func ModelCall(provider, result string, began time.Time) {
	count("remora_model_calls_total{provider=%q,result=%q}", provider, result)
	measure(began, "remora_model_call_seconds{provider=%q}", provider)
}

// ToolCall counts a call of a registered tool.
func ToolCall(tool string, failed bool) {
	count("remora_tool_calls_total{tool=%q,result=%q}", tool, outcome(failed))
}

// Send counts an attempt to send one part of a message.
func Send(platform, result string) {
	count("remora_sends_total{platform=%q,result=%q}", platform, result)
}

// RateLimited counts a 429 from a platform.
func RateLimited(platform string) { count("remora_rate_limited_total{platform=%q}", platform) }

// Work counts a handler as running until done is called.
func Work(kind string) (done func(failed bool)) {
	running, began := metrics.GetOrCreateGauge(fmt.Sprintf("remora_work_running{kind=%q}", kind), nil), time.Now()
	running.Inc()
	return func(failed bool) {
		running.Dec()
		count("remora_work_total{kind=%q,result=%q}", kind, outcome(failed))
		measure(began, "remora_work_seconds{kind=%q}", kind)
	}
}

// Backlog is the work of one kind whose time has come.
type Backlog struct {
	Count int
	// Late is how long the oldest has been due.
	Late time.Duration
}

// Write prints everything, with the process's own figures, in Prometheus's text format.
func Write(w io.Writer, backlogs map[string]Backlog) {
	metrics.ExposeMetadata(true)
	due := metrics.NewSet()
	for kind, backlog := range backlogs {
		due.NewGauge(fmt.Sprintf("remora_due_work{kind=%q}", kind), nil).Set(float64(backlog.Count))
		due.NewGauge(fmt.Sprintf("remora_due_lateness_seconds{kind=%q}", kind), nil).Set(backlog.Late.Seconds())
	}
	due.WritePrometheus(w)
	metrics.WritePrometheus(w, true)
}
