package dispatch_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"remora/store"
	"remora/test/kit/clips"
	"remora/test/kit/clustertest"
	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/slacktest"
	"remora/test/kit/telegramtest"
)

// obey makes the call that a message "do TOOL ARGS" names, and then reports its result.
func obey(req modeltest.Request) modeltest.Reply {
	_, order, found := strings.Cut(req.Asked(), "do ")
	switch {
	case strings.HasSuffix(req.Asked(), "hang"):
		return modeltest.Reply{Stall: true}
	case !found:
		return modeltest.Echo(req)
	case req.Step() > 0:
		return modeltest.Say("result: " + req.Last())
	}
	name, args, _ := strings.Cut(order, " ")
	return modeltest.Call(name, args[:strings.LastIndex(args, "}")+1])
}

type world struct {
	*clustertest.Cluster
	telegram *telegramtest.Server
	models   *modeltest.Server
	ana      *telegramtest.User
}

func newWorld(t *testing.T) world {
	needServers(t)
	t.Parallel()
	w := world{telegram: telegramtest.New(t), models: modeltest.New(t, obey)}
	w.Cluster = clustertest.New(t, slices.Concat(w.telegram.Env(), w.models.Env(), []string{"REMORA_OWNERS=telegram:1,slack:U1"})...)
	w.ana = w.telegram.User(1, "Ana")
	return w
}

func (w world) echo(text string) {
	w.ana.Say(text)
	w.ana.Await("re: " + text)
}

func (w world) do(tool, args string) string {
	w.ana.Say("do " + tool + " " + args)
	return w.ana.Await("result: ").Text
}

func (w world) path(name string) string { return filepath.Join(w.Workspace("telegram-1"), name) }

func exists(path string) func() bool {
	return func() bool {
		_, err := os.Stat(path)
		return err == nil
	}
}

func TestOneFrontEndPollsAndOutagesLoseNothing(t *testing.T) {
	w := newWorld(t)
	fronts := []*process.Bot{w.Node("front").Start(), w.Node("front").Start()}
	w.Node("worker").Start()
	w.echo("one")
	w.echo("two")
	for _, call := range w.telegram.Calls("getUpdates") {
		if call.Status == http.StatusConflict {
			t.Fatal("two front ends polled at once")
		}
	}
	poller := slices.IndexFunc(fronts, func(b *process.Bot) bool { return strings.Contains(b.Output(), "task=telegram") })
	fronts[poller].Kill()
	w.echo("three")
	front := fronts[1-poller]

	w.telegram.AwaitConfirmed()
	w.Postgres.Stop()
	w.ana.Say("four")
	front.AwaitOutput(`(?s)(polling Telegram failed.*){2}`)
	if w.telegram.Unconfirmed() != 1 {
		t.Error("a message was acknowledged while the database was down")
	}
	awaitReadiness(t, front, http.StatusServiceUnavailable)
	w.Postgres.Start()
	w.ana.Await("re: four")
	awaitReadiness(t, front, http.StatusOK)
}

func awaitReadiness(t *testing.T, node *process.Bot, status int) {
	t.Helper()
	clustertest.Eventually(t, "/readyz to answer "+http.StatusText(status), func() bool {
		resp, err := http.Get(node.URL + "/readyz")
		must(t, err)
		defer resp.Body.Close()
		return resp.StatusCode == status
	})
}

func TestWebhooksAreStoredWhileTemporalIsDown(t *testing.T) {
	w, slack := newWorld(t), slacktest.New(t)
	w.Env = slices.Concat(w.Env, slack.Env(), []string{"TELEGRAM_WEBHOOK=on", "SLACK_APP_TOKEN=", "SLACK_SIGNING_SECRET=" + slacktest.SigningSecret})
	w.Temporal.Kill()
	fronts := []*process.Bot{w.Node("front").Start(), w.Node("front").Start()}
	w.Node("worker").Start()
	w.Balance(fronts...)
	slack.UseWebhook(w.URL)
	bo := slack.User("U1", "Bo")
	bo.Say("early")
	w.ana.Say("early")
	slack.AwaitAcks()
	w.telegram.AwaitConfirmed()
	// Their signals die with them.
	for _, front := range fronts {
		front.Kill()
		front.Start()
	}
	w.Balance(fronts...)
	awaitReadiness(t, fronts[0], http.StatusServiceUnavailable)
	w.Temporal.Start()
	awaitReadiness(t, fronts[0], http.StatusOK)
	bo.Await("re: early")
	w.ana.Await("re: early")
	for _, text := range []string{"by one front end", "by the other"} {
		bo.Say(text)
		bo.Await("re: " + text)
	}
}

func TestMediaHasItsOwnWorkersAndStopReachesAnyRun(t *testing.T) {
	w := newWorld(t)
	w.Node("front").Start()
	w.Node("worker").Start()
	w.ana.Say("hang")
	clustertest.Eventually(t, "the model", func() bool { return len(w.models.Requests()) > 0 })
	w.ana.Say("/stop")
	w.ana.Await("Stopped.")
	if out, _ := w.Node("front").Run("doctor"); !strings.Contains(out, "PostgreSQL: reached") || !strings.Contains(out, "workers: 1, media workers: 0") {
		t.Errorf("doctor printed:\n%s", out)
	}

	if layout := w.do("topology_info", "{}"); !strings.Contains(layout, "PostgreSQL") || !strings.Contains(layout, "workers: 1,") {
		t.Errorf("the topology is %s", layout)
	}

	must(t, os.MkdirAll(w.path(""), 0o755))
	clips.Make(t, w.path("in.mp4"), "-f lavfi -i testsrc=size=72x128:rate=10:duration=3 -pix_fmt yuv420p -preset ultrafast")
	trim := func() {
		w.ana.Say(`do media_edit {"input":"in.mp4","operation":"trim","start":"0:01","end":"0:02"}`)
		clustertest.Eventually(t, "the run to wait for an encoder", func() bool {
			state := w.Temporal.Describe("remora/advance/telegram-1/main")
			return strings.Contains(fmt.Sprint(state.GetPendingActivities()), "remora-media")
		})
	}
	trim()
	w.ana.Say("/stop")
	w.ana.Await("Stopped.")
	trim()
	// With no key, it would fail any question to the model that it kept.
	w.Node("media", "GEMINI_API_KEY=", "REMORA_MODEL=").Start()
	if clip := w.ana.AwaitFile(); clip.Params["duration"] != "1" {
		t.Errorf("the clip was sent with %v", clip.Params)
	}
	w.ana.Await("result: ")
}

func TestProcessesStayWithTheirWorkerAndTheirLossIsTold(t *testing.T) {
	w := newWorld(t)
	w.Node("front").Start()
	holder := w.Node("worker").Start()
	w.do("start_process", `{"name":"ticker","command":"sleep 600"}`)
	w.do("execute_code", `{"code":"kept = 6 * 7"}`)
	w.Node("worker").Start()
	w.Node("worker").Start()
	for range 3 {
		if got := w.do("execute_code", `{"code":"print(kept)"}`); !strings.Contains(got, "42") {
			t.Fatalf("the kernel answered %q", got)
		}
		w.ana.Say("/processes")
		w.ana.AwaitButton("ticker")
	}
	holder.Kill()
	w.ana.Await("ticker has stopped")
	w.ana.Await("Python session")
	w.do("start_process", `{"name":"brief","command":"echo over"}`)
	for range 3 {
		if got := w.do("list_processes", `{}`); strings.Contains(got, "ticker") || !strings.Contains(got, "brief") {
			t.Errorf("after the loss, and a process that has ended: %q", got)
		}
	}
}

func TestADrainingWorkerFinishesItsStepAndAnotherTakesItsApproval(t *testing.T) {
	w := newWorld(t)
	w.Node("front").Start()
	first := w.Node("worker", "REMORA_DRAIN_SECONDS=170").Start()
	w.do("start_process", `{"name":"ticker","command":"sleep 600"}`)
	w.ana.Say(`do run_shell {"command":"touch began; until test -e go; do sleep 0.1; done; echo finished"}`)
	clustertest.Eventually(t, "the command", exists(w.path("began")))
	must(t, syscall.Kill(first.PID(), syscall.SIGTERM))
	first.AwaitOutput(`msg=draining`)
	must(t, os.WriteFile(w.path("go"), nil, 0o644))
	<-first.Exited()
	if status, asked := first.Stop(), len(w.models.Requests()); status != 0 || asked != 3 {
		t.Errorf("it exited with %d, and the model was asked %d times", status, asked)
	}
	second := w.Node("worker").Start()
	if got := w.ana.Await("result: ").Text; !strings.Contains(got, "finished") {
		t.Errorf("the model was told %q", got)
	}
	w.ana.Await("ticker has stopped")

	must(t, os.MkdirAll(w.path("old/deep"), 0o755))
	w.ana.Say(`do delete_file {"path":"old"}`)
	card := w.ana.AwaitButton("Approve")
	second.Kill()
	w.Node("worker").Start()
	w.ana.Press(card, "Approve")
	if got := w.ana.Await("result: ").Text; !strings.Contains(got, "Deleted") || exists(w.path("old"))() {
		t.Errorf("the model was told %q", got)
	}
}

func TestAFrozenWorkerDoesNotWriteOverItsSuccessor(t *testing.T) {
	w := newWorld(t)
	w.Node("front").Start()
	frozen := w.Node("worker").Start()
	w.ana.Say("hang")
	clustertest.Eventually(t, "the model", func() bool { return len(w.models.Requests()) > 0 })
	thaw := clustertest.Freeze(frozen)
	w.Node("worker").Start()
	w.ana.Say("/stop")
	w.ana.Await("Stopped.")
	w.echo("one")
	thaw()
	w.echo("two")
	if status := frozen.Stop(); status != 0 {
		t.Errorf("it exited with %d", status)
	}
	w.echo("three")
	must(t, w.Store().View(t.Context(), "telegram-1", func(tx *store.Tx) error {
		asked, answered := said(tx, 1)
		if !slices.Equal(asked, []string{"hang", "one", "two", "three"}) || len(answered) != 3 {
			t.Errorf("the history has %q and %q", asked, answered)
		}
		return nil
	}))
}
