package adapters_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remora/adapters"
	"remora/adapters/console"
	"remora/adapters/slack"
	"remora/adapters/telegram"
	"remora/internal/chat"
	"remora/internal/setting"
	"remora/internal/workspace"
	"remora/store"
	"remora/store/postgres"
	"remora/test/kit/consoletest"
	"remora/test/kit/dbtest"
	"remora/test/kit/hosttest"
	"remora/test/kit/slacktest"
	"remora/test/kit/telegramtest"
)

// process is what one of a cluster's processes gives its adapters: they have only the database in common.
type process struct {
	t     *testing.T
	db    *postgres.DB
	store *store.Store
	mux   *http.ServeMux
}

func TestProcessesActAsOneBot(t *testing.T) {
	server := dbtest.StartPostgreSQL(t)
	for name, test := range map[string]func(t *testing.T, a, b *process){
		"Telegram's rate":            oneTelegramRate,
		"a 429 from Telegram":        oneTelegramPause,
		"a preview in a group":       oneTelegramPreview,
		"an album over two webhooks": oneAlbum,
		"Slack's rate and its 429":   oneSlackRate,
		"a stream and its status":    oneSlackStream,
		"the console":                oneConsole,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := server.NewDatabase(t)
			test(t, newProcess(t, url), newProcess(t, url))
		})
	}
}

func newProcess(t *testing.T, url string) *process {
	p := &process{t: t, mux: http.NewServeMux()}
	var err error
	p.db, err = postgres.Open(t.Context(), url)
	p.check(err)
	t.Cleanup(func() { _ = p.db.Close() })
	p.store, err = store.Open(t.Context(), p.db)
	p.check(err)
	return p
}

func (p *process) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// tray is an inbox that several processes fill.
type tray struct {
	chat.Inbox
	messages chan chat.Incoming
}

func (in tray) Receive(_ context.Context, msg chat.Incoming) error {
	in.messages <- msg
	return nil
}

func (tray) Commands(string) []chat.Command {
	return []chat.Command{{Name: "help", Description: "Help"}}
}

func newTray() tray { return tray{messages: make(chan chat.Incoming, 16)} }

func (p *process) run(run func(context.Context, chat.Inbox) error, in tray) {
	done := make(chan error)
	go func() { done <- run(p.t.Context(), in) }()
	p.t.Cleanup(func() { p.check(<-done) })
}

func (p *process) host(publicURL string) adapters.Host {
	host := hosttest.New(p.t)
	host.Store, host.Mux, host.Shared, host.Pacing, host.PublicURL = p.store, p.mux, p.db, true, publicURL
	return host
}

func (p *process) telegram(tg *telegramtest.Server, publicURL string) *telegram.Adapter {
	adapter, err := telegram.New(telegram.Settings{Token: telegramtest.Token, URL: setting.URL(tg.URL), Webhook: publicURL != ""}, p.host(publicURL))
	p.check(err)
	return adapter
}

func (p *process) slack(server *slacktest.Server) *slack.Adapter {
	adapter, err := slack.New(slack.Settings{BotToken: slacktest.BotToken, AppToken: slacktest.AppToken, APIURL: setting.URL(server.URL)}, p.host(""))
	p.check(err)
	p.run(adapter.RunSending, newTray())
	return adapter
}

func (p *process) send(adapter chat.Adapter, to chat.Address, msg chat.Outgoing) error {
	_, err := adapter.Send(p.t.Context(), to, msg, 0)
	return err
}

func retryAfter(err error) time.Duration {
	if refusal, ok := errors.AsType[*chat.SendError](err); ok {
		return refusal.RetryAfter
	}
	return 0
}

func oneTelegramRate(t *testing.T, a, b *process) {
	tg := telegramtest.New(t)
	adapters := []*telegram.Adapter{a.telegram(tg, ""), b.telegram(tg, "")}
	var senders sync.WaitGroup
	began := time.Now()
	for i := range 70 {
		tg.User(int64(i+1), "Ana")
		senders.Go(func() {
			if err := a.send(adapters[i%2], chat.Address{Chat: strconv.Itoa(i + 1)}, chat.Outgoing{Text: "hi", Bulk: i%5 == 0}); err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	calls := tg.Calls("sendMessage")
	slices.SortFunc(calls, func(x, y telegramtest.Call) int { return x.At.Compare(y.At) })
	// A slow machine only makes messages later, so this bound always holds.
	for i, call := range calls {
		if after := call.At.Sub(began); after < time.Duration(i/30)*time.Second {
			t.Fatalf("message %d left after %v", i+1, after)
		}
	}
}

func oneTelegramPause(t *testing.T, a, b *process) {
	tg, to, msg := telegramtest.New(t), chat.Address{Chat: "1"}, chat.Outgoing{Text: "hi"}
	tg.User(1, "Ana")
	tg.Fail("sendMessage", telegramtest.Fault{Code: 429, RetryAfter: 300})
	first, second := a.send(a.telegram(tg, ""), to, msg), b.send(b.telegram(tg, ""), to, msg)
	if calls := len(tg.Calls("sendMessage")); retryAfter(first) == 0 || retryAfter(second) < time.Minute || calls != 1 {
		t.Errorf("%d calls gave %v and %v", calls, first, second)
	}
}

func oneTelegramPreview(t *testing.T, a, b *process) {
	tg, to := telegramtest.New(t), chat.Address{Chat: "-5"}
	family, previewer := tg.User(1, "Ana").In(-5, "Family"), a.telegram(tg, "")
	a.check(previewer.Preview(t.Context(), to, "d", "Once"))
	family.Await("Once")
	b.check(b.send(b.telegram(tg, ""), to, chat.Outgoing{Text: "Once upon a time", Draft: "d"}))
	a.check(previewer.Preview(t.Context(), to, "d", "late"))
	if got := family.Messages(); len(got) != 1 || got[0].Text != "Once upon a time" {
		t.Errorf("the group shows %+v", got)
	}
}

func oneAlbum(t *testing.T, a, b *process) {
	tg, in, mux := telegramtest.New(t), newTray(), http.NewServeMux()
	balancer := httptest.NewServer(mux)
	t.Cleanup(balancer.Close)
	fronts := []*telegram.Adapter{a.telegram(tg, balancer.URL), b.telegram(tg, balancer.URL)}
	var deliveries atomic.Int32
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		[]*process{a, b}[deliveries.Add(1)%2].mux.ServeHTTP(w, r)
	})
	a.run(fronts[0].Run, in)
	b.run(fronts[1].Run, in)
	file := func(name, caption string) telegramtest.File {
		return telegramtest.File{Kind: "document", Name: name, Content: []byte(name), Caption: caption}
	}
	tg.User(1, "Ana").In(-5, "Family").Send(file("1", ""), file("2", "@"+telegramtest.Username+" read these"), file("3", ""))
	tg.AwaitConfirmed()
	var names string
	for range len(in.messages) {
		names += (<-in.messages).Files[0].Name
	}
	if names != "123" {
		t.Errorf("the inbox got %q", names)
	}
}

func oneSlackRate(t *testing.T, a, b *process) {
	server := slacktest.New(t)
	server.User("U1", "Ana")
	server.User("U2", "Ben")
	adapters, sent, began := []*slack.Adapter{a.slack(server), b.slack(server)}, 0, time.Now()
	for i := range 8 {
		// A sentence with a command in it waits until the adapter knows the commands.
		if err := a.send(adapters[i%2], chat.Address{Chat: "U1"}, chat.Outgoing{Text: fmt.Sprint("/help ", i)}); err == nil {
			sent++
		} else if retryAfter(err) == 0 {
			t.Fatal(err)
		}
	}
	if took := time.Since(began); sent < 4 || sent > 4+int(took.Seconds()) {
		t.Errorf("%d messages left in %v", sent, took)
	}
	server.Fail("chat.postMessage", slacktest.Fault{RetryAfter: 300})
	for _, adapter := range adapters {
		if err := a.send(adapter, chat.Address{Chat: "U2"}, chat.Outgoing{Text: "hi"}); retryAfter(err) < time.Minute {
			t.Errorf("after a 429: %v", err)
		}
	}
}

func oneSlackStream(t *testing.T, a, b *process) {
	server := slacktest.New(t)
	ana := server.User("U1", "Ana")
	parent := ana.Say("hi")
	thread, to := ana.Under(parent), chat.Address{Chat: "U1", Thread: parent.TS}
	a.check(a.slack(server).Preview(t.Context(), to, "d", "Once"))
	preview := thread.Messages()[0]
	thread.AwaitStatus("processing")
	b.check(b.send(b.slack(server), to, chat.Outgoing{Text: "Once upon a time", Draft: "d"}))
	if got := thread.Messages(); len(got) != 1 || got[0].TS != preview.TS || got[0].Streaming || got[0].Text != "Once upon a time" {
		t.Errorf("the thread shows %+v", got)
	}
	thread.AwaitStatus("active")
}

func oneConsole(t *testing.T, a, b *process) {
	const token = "a-token-for-the-tests"
	workspaces := workspace.NewSet(t.TempDir())
	open := func(p *process) *console.Console {
		return console.New(token, p.host(""), workspaces, nil, noSetup)
	}
	front, worker := open(a), open(b)
	listener := httptest.NewServer(a.mux)
	t.Cleanup(listener.Close)
	a.run(front.Run, newTray())
	page := consoletest.Open(t, listener.URL+"/?token="+token)
	// Longer than a notification may be.
	b.check(b.send(worker, chat.Address{}, chat.Outgoing{Text: strings.Repeat("word ", 4000) + "the end"}))
	page.Await("the end")
}
