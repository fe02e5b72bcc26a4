package adapters_test

import (
	"context"
	"net/http/httptest"
	"runtime"
	"testing"

	"remora/adapters/console"
	"remora/adapters/slack"
	"remora/adapters/telegram"
	"remora/internal/chat"
	"remora/internal/setting"
	"remora/test/kit/consoletest"
	"remora/test/kit/hosttest"
	"remora/test/kit/rig"
	"remora/test/kit/slacktest"
	"remora/test/kit/telegramtest"
)

// shown is one of the bot's messages as a person sees it.
type shown struct {
	text     string
	buttons  int
	fileName string
	file     func() []byte
	// tap presses a button, and checks that the presser is given an answer.
	tap func(label, answer string)
}

// person uses a platform through its stand-in.
type person struct {
	say      func(text string)
	command  func(name, argument string)
	sendFile func(caption, name string, content []byte)
	// sayTwice sends a message that the inbox fails to store, and has the platform do what it does then.
	sayTwice func(text string, failed <-chan struct{})
	// look returns the bot's messages as they stand.
	look func() []shown
}

// platform builds an adapter, starts it with run, and returns someone in a private chat with it.
type platform func(t *testing.T, run func(chat.Adapter)) person

var platforms = map[string]platform{"telegram": onTelegram, "slack": onSlack, "console": onConsole}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onTelegram(t *testing.T, run func(chat.Adapter)) person {
	server := telegramtest.New(t)
	adapter, err := telegram.New(telegram.Settings{Token: telegramtest.Token, URL: setting.URL(server.URL)}, hosttest.New(t))
	check(t, err)
	run(adapter)
	ana := server.User(1, "Ana")
	return person{
		say:     func(text string) { ana.Say(text) },
		command: func(name, argument string) { ana.Say("/" + name + " " + argument) },
		sendFile: func(caption, name string, content []byte) {
			ana.Send(telegramtest.File{Kind: "document", Name: name, Content: content, Caption: caption})
		},
		sayTwice: func(text string, _ <-chan struct{}) { ana.Say(text) },
		look: func() (all []shown) {
			for _, m := range ana.Messages() {
				s := shown{text: m.Text, tap: func(label, answer string) {
					if got := ana.Tap(m, label); got != answer {
						t.Errorf("the press was answered with %q", got)
					}
				}}
				for _, row := range m.Buttons {
					s.buttons += len(row)
				}
				if m.File != nil {
					s.fileName, s.file = m.File.Name, func() []byte { return m.File.Content }
				}
				all = append(all, s)
			}
			return all
		},
	}
}

func onSlack(t *testing.T, run func(chat.Adapter)) person {
	server := slacktest.New(t)
	host := hosttest.New(t)
	host.Store = rig.New(t).Store
	adapter, err := slack.New(slack.Settings{BotToken: slacktest.BotToken, AppToken: slacktest.AppToken, APIURL: setting.URL(server.URL)}, host)
	check(t, err)
	run(adapter)
	ana := server.User("U1", "Ana")
	return person{
		say:     func(text string) { ana.Say(slacktest.Escape(text)) },
		command: func(name, argument string) { ana.Slash(name + " " + argument) },
		sendFile: func(caption, name string, content []byte) {
			ana.Say(caption, slacktest.File{Name: name, Content: content})
		},
		sayTwice: func(text string, failed <-chan struct{}) {
			server.AwaitAcks()
			ana.Say(text)
			<-failed
			server.Retry()
		},
		look: func() (all []shown) {
			for _, m := range ana.Messages() {
				s := shown{text: m.Text, buttons: len(m.Buttons), tap: func(label, answer string) {
					ana.Tap(m, label)
					ana.AwaitNotice(answer)
				}}
				for _, task := range m.Tasks {
					s.text += task.Title + task.Details + task.Output
				}
				for _, f := range m.Files {
					s.fileName, s.file = f.Name, func() []byte { return f.Content }
				}
				all = append(all, s)
			}
			return all
		},
	}
}

// forgiving ends only the goroutine when a helper gives up.
type forgiving struct {
	testing.TB
	expected *bool
}

func (f forgiving) Fatalf(format string, args ...any) {
	if *f.expected {
		runtime.Goexit()
	}
	f.TB.Fatalf(format, args...)
}

func noSetup(context.Context) (console.Setup, error) { return console.Setup{}, nil }

func onConsole(t *testing.T, run func(chat.Adapter)) person {
	const token = "a-token-for-the-contract"
	base, host := rig.New(t), hosttest.New(t)
	host.Store = base.Store
	adapter := console.New(token, host, base.Workspaces, nil, noSetup)
	server := httptest.NewServer(host.Mux)
	t.Cleanup(server.Close)
	run(adapter)
	failing := false
	open := func() *consoletest.Page { return consoletest.Open(forgiving{t, &failing}, server.URL+"/?token="+token) }
	page := open()
	return person{
		say:     func(text string) { page.Send(text) },
		command: func(name, argument string) { page.Send("/" + name + " " + argument) },
		sendFile: func(caption, name string, content []byte) {
			page.Send(caption, consoletest.Upload{Name: name, Content: content})
		},
		sayTwice: func(text string, _ <-chan struct{}) {
			failing = true
			refused, done := context.WithCancel(t.Context())
			go func() {
				defer done()
				page.SendAs("the-same-key", text)
				t.Error("a message that was not stored was acknowledged")
			}()
			<-refused.Done()
			failing = false
			page.SendAs("the-same-key", text)
		},
		// A new tab shows the chat as it stands, with no event still on its way.
		look: func() (all []shown) {
			for _, m := range open().Messages() {
				s := shown{text: m.Plain(), tap: func(label, answer string) {
					if got := page.Tap(m, label); got != answer {
						t.Errorf("the press was answered with %q", got)
					}
				}}
				for _, step := range m.Steps {
					s.text += step.Tool + step.Args + step.Result
				}
				for _, row := range m.Buttons {
					s.buttons += len(row)
				}
				for _, f := range m.Files {
					s.fileName, s.file = f.Name, func() []byte { return page.Get(f.URL) }
				}
				if !m.Own {
					all = append(all, s)
				}
			}
			return all
		},
	}
}
