package processes

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"remora/features/processes/procs"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

const (
	listAction    = "processes"
	showAction    = "processes.show"
	stopAction    = "processes.stop"
	previewAction = "processes.preview"
	// The end of a log that fits a phone's screen.
	logLines, logBytes = 15, 1500
)

// reportCrash tells the conversation that started a process, if it was started from one.
func (s *service) reportCrash(p *procs.Proc, info procs.Info) {
	if info.Status != procs.Crashed || info.At.Platform == "" {
		return
	}
	err := s.store.Write(context.Background(), info.Chat, func(tx *store.Tx) {
		notice := locales.New("processes.crash").Code("Name", info.Name).Nest("Reason", cause(info))
		tx.Send(info.At, chat.Outgoing{Text: notice.Markdown(store.Settings.Get(tx).Language) + s.logTail(p)})
	})
	if err != nil {
		s.log.Error("a crash could not be told to its chat", "chat", info.Chat, "error", err)
	}
}

// withProcess finds the process that a button is about.
func (s *service) withProcess(handle func(*inbox.Turn, *procs.Proc) error) inbox.Handler {
	return func(_ context.Context, t *inbox.Turn) error {
		if p := s.table.Find(t.Chat, t.Choice.Arg); p != nil {
			return handle(t, p)
		}
		return locales.New("processes.gone")
	}
}

func (s *service) list(_ context.Context, t *inbox.Turn) error {
	var lines []string
	var rows [][]store.Option
	for _, p := range slices.Backward(s.table.List(t.Chat)) {
		info := p.Info()
		lines = append(lines, summary(info, t.Language()))
		rows = append(rows, []store.Option{{Label: marks[info.Status] + " " + chat.Clip(info.Name, 40), Choice: store.Choice{Action: showAction, Arg: info.ID}}})
	}
	if len(lines) == 0 {
		return locales.New("processes.none")
	}
	t.Show(strings.Join(lines, "\n\n"), rows...)
	return nil
}

func (s *service) show(t *inbox.Turn, p *procs.Proc) error {
	info := p.Info()
	var row []store.Option
	if len(info.Ports) > 0 {
		row = append(row, t.Option(locales.New("processes.preview"), previewAction, info.ID))
	}
	if info.Status == procs.Running {
		stop := t.Option(locales.New("button.stop"), stopAction, info.ID)
		stop.Style = chat.Danger
		row = append(row, t.Option(locales.New("processes.refresh"), showAction, info.ID), stop)
	}
	row = append(row, t.Option(locales.New("processes.back"), listAction, ""))
	text := summary(info, t.Language()) + "\n\n" + chat.Fence("bash", s.mask(t.Chat, chat.Clip(info.Command, 500))) + s.logTail(p)
	t.Show(text, slices.Collect(slices.Chunk(row, 2))...)
	return nil
}

func (s *service) stop(t *inbox.Turn, p *procs.Proc) error {
	if !mayStop(t.From, p.Info()) {
		return locales.New("press.not_yours")
	}
	p.Stop()
	return s.show(t, p)
}

// preview is a screenshot, since the port is inside the sandbox and the person is on a phone.
func preview(t *inbox.Turn, p *procs.Proc) error {
	info := p.Info()
	if len(info.Ports) == 0 {
		return locales.New("processes.no_port")
	}
	return t.Call("Show me "+info.Name+".", "screenshot", struct {
		URL string `json:"url"`
	}{fmt.Sprintf("http://localhost:%d/", info.Ports[0])})
}

func (s *service) logTail(p *procs.Proc) string {
	log := s.mask(p.Info().Chat, p.Log(logLines))
	if log == "" {
		return ""
	}
	return "\n\n" + chat.Fence("", strings.ToValidUTF8(log[max(0, len(log)-logBytes):], ""))
}

var marks = map[procs.Status]string{procs.Running: "🟢", procs.Exited: "✅", procs.Stopped: "⏹", procs.Crashed: "💥"}

func summary(info procs.Info, language string) string {
	status := map[procs.Status]locales.Text{
		procs.Running: locales.New("processes.running"), procs.Exited: locales.New("processes.exited"),
		procs.Stopped: locales.New("processes.stopped"), procs.Crashed: locales.New("processes.crashed"),
	}[info.Status]
	parts := []string{marks[info.Status] + " " + chat.Code(info.Name), status.Markdown(language), clock(info.Uptime)}
	for _, port := range info.Ports {
		parts = append(parts, locales.New("processes.port").With("Port", strconv.Itoa(port)).Markdown(language))
	}
	if info.Status == procs.Crashed {
		parts = append(parts, cause(info).Markdown(language))
	}
	return strings.Join(parts, " · ")
}

func cause(info procs.Info) locales.Text {
	if info.Limit != nil {
		return locales.Explain(info.Limit)
	}
	return locales.New("processes.exit").With("Status", strconv.Itoa(*info.ExitCode))
}

func clock(seconds int) string {
	return strconv.Itoa(seconds/3600) + time.Unix(int64(seconds), 0).UTC().Format(":04:05")
}
