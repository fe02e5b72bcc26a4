package e2e

import (
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptrace"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"remora/test/kit/consoletest"
	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
)

func probe(t *testing.T, address string, headers ...string) (status int, body string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
		if name == "Host" {
			request.Host = value
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func TestMetricsCountAConversationAndTellNothingOfIt(t *testing.T) {
	models := modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
		if req.Step() == 0 {
			return modeltest.Reply{}.And("time_now", "{}").And("made_up_tool", "{}")
		}
		return modeltest.Say("It is late.")
	})
	tg := telegramtest.New(t)
	bot := process.New(t, append(append(models.Env(modeltest.Gemini), tg.Env()...), "REMORA_OWNERS=telegram:7654321987")...).Start()
	tg.Fail("sendMessage", telegramtest.Fault{Code: 429, RetryAfter: 1})
	ana := tg.User(7654321987, "Ana")
	ana.Say("what time is it?")
	ana.Await("It is late.")

	var text string
	// The reply is counted a moment after it arrives.
	for deadline := time.Now().Add(time.Minute); !strings.Contains(text, `remora_work_running{kind="deliver"} 0`) && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		_, text = probe(t, bot.URL+"/metrics")
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	if calls := families["remora_model_call_seconds"].GetMetric(); len(calls) != 1 || calls[0].GetHistogram().GetSampleCount() != 2 {
		t.Errorf("the model's calls were timed as %v", calls)
	}
	for _, want := range []string{
		`remora_turns_total{result="ok"} 1` + "\n", `remora_model_calls_total{provider="gemini",result="ok"} 2` + "\n",
		`remora_tool_calls_total{tool="time_now",result="ok"} 1` + "\n", `remora_rate_limited_total{platform="telegram"} 1` + "\n",
		`remora_sends_total{platform="telegram",result="ok"} `, `remora_sends_total{platform="telegram",result="held"} `,
		`remora_due_work{kind="advance"} 0`, `remora_due_lateness_seconds{kind="advance"} 0`, "process_resident_memory_bytes ",
	} {
		if !strings.Contains(text, "\n"+want) {
			t.Errorf("there is no %s", want)
		}
	}
	if strings.Contains(text, "7654321987") || strings.Contains(text, "made_up") {
		t.Errorf("a label came from the chat:\n%s", text)
	}
	for _, header := range []string{"X-Forwarded-For: 203.0.113.9", "Host: bot.example.org"} {
		if status, _ := probe(t, bot.URL+"/metrics", header); status != http.StatusUnauthorized {
			t.Errorf("with %s: %d", header, status)
		}
	}
}

func TestStoppingLetsARequestFinish(t *testing.T) {
	const token = "a-token-for-the-tests"
	bot := process.New(t, "REMORA_CONSOLE_TOKEN="+token, "REMORA_METRICS_TOKEN=for-prometheus").Start()
	want := func(status int, path string, headers ...string) {
		t.Helper()
		if got, body := probe(t, bot.URL+path, headers...); got != status {
			t.Fatalf("%s gave %d %s", path, got, body)
		}
	}
	want(http.StatusOK, "/readyz")
	want(http.StatusUnauthorized, "/metrics")
	want(http.StatusOK, "/metrics", "Authorization: Bearer for-prometheus", "X-Forwarded-For: 203.0.113.9")
	consoletest.Open(t, bot.URL+"/?token="+token)

	// The server asks for the body once the handler has begun.
	begun, answered := make(chan struct{}), make(chan int, 1)
	body, pipe := io.Pipe()
	form := multipart.NewWriter(pipe)
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: func() { close(begun) }})
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, bot.URL+"/console/api/messages", body)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {form.FormDataContentType()}, "Expect": {"100-continue"}}
	go func() {
		defer close(answered)
		if response, err := http.DefaultClient.Do(request); err == nil {
			answered <- response.StatusCode
			response.Body.Close()
		}
	}()
	<-begun
	_ = syscall.Kill(bot.PID(), syscall.SIGTERM)
	for status := http.StatusOK; status != http.StatusServiceUnavailable; {
		status, _ = probe(t, bot.URL+"/console/page")
	}
	want(http.StatusServiceUnavailable, "/readyz")
	want(http.StatusOK, "/healthz")
	_ = form.WriteField("text", "/mode")
	_ = form.Close()
	_ = pipe.Close()
	if status := <-answered; status != http.StatusOK {
		t.Fatalf("the request in flight got %d", status)
	}
	<-bot.Exited()
	if exit := bot.Stop(); exit != 0 {
		t.Errorf("the exit status is %d", exit)
	}
	consoletest.Open(t, bot.Start().URL+"/?token="+token).AwaitButton("yolo")
}
