package telegram_test

import (
	"log/slog"
	"testing"

	"remora/adapters/telegram"
	"remora/internal/app/core"
	"remora/internal/chat"
	"remora/internal/kit/rig"
	"remora/internal/kit/telegramtest"
)

func newAdapter(t testing.TB, tg *telegramtest.Server, change ...func(*telegram.Options)) *telegram.Adapter {
	t.Helper()
	options := telegram.Options{Token: telegramtest.Token, URL: tg.URL, Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
	for _, change := range change {
		change(&options)
	}
	adapter, err := telegram.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return adapter
}

// newBot runs a whole bot on the stand-in. Ana (1) owns it, and Ben (2) is a member.
func newBot(t *testing.T, setUp ...func(*core.Core)) (*rig.Rig, *telegramtest.Server, *telegramtest.User) {
	t.Helper()
	tg := telegramtest.New(t)
	r := rig.New(t, append([]func(*core.Core){func(c *core.Core) {
		c.Access.Owners, c.Access.Members = []chat.UserID{"telegram:1"}, []chat.UserID{"telegram:2"}
		c.AddAdapter(newAdapter(t, tg))
	}}, setUp...)...)
	return r, tg, tg.User(1, "Ana")
}

func TestMessagesSentWhileStoppedAreHandledInOrder(t *testing.T) {
	r, tg, ana := newBot(t)
	ana.Say("/mode")
	ana.Tap(ana.AwaitButton("ask"), "ask")
	ana.Await("Mode is now ask")
	r.Stop()
	for _, text := range []string{"one", "two", "three"} {
		ana.Say(text)
	}
	r.Start()
	ana.Await("three")
	tg.AwaitConfirmed()
	if got := lastRequest(r); !inOrder(got, "one", "two", "three") {
		t.Errorf("the model saw %q", got)
	}
}
