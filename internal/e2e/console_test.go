package e2e

import (
	"net/url"
	"strings"
	"testing"

	"remora/internal/kit/consoletest"
	"remora/internal/kit/process"
)

func TestConsoleNeedsNoSettings(t *testing.T) {
	bot := process.New(t).Start()
	first := bot.AwaitOutput(consoletest.Printed)[1]
	bot.AwaitOutput(`ssh -L \d+:127\.0\.0\.1:\d+ `)
	page := consoletest.Open(t, first)
	page.Send("hello")
	page.Await("No model is connected")
	page.Send("/mode")
	page.AwaitButton("yolo")

	bot.Kill()
	old, _ := url.Parse(first)
	page = consoletest.Open(t, bot.Start().URL+"/?"+old.RawQuery)
	page.Tap(page.AwaitButton("yolo"), "yolo")
	page.Await("Mode is now yolo")

	bot.Kill()
	const chosen = "a token & of my own"
	bot.Env = append(bot.Env, "REMORA_CONSOLE_TOKEN="+chosen, "REMORA_PUBLIC_URL=https://bot.example")
	consoletest.Open(t, bot.Start().URL+"/?token="+url.QueryEscape(chosen)).Await("Mode is now yolo")
	if out := bot.Output(); strings.Contains(out, chosen) || strings.Contains(out, "ssh") || !strings.Contains(out, "Console: https://bot.example/") {
		t.Errorf("with a token and a public address it printed:\n%s", out)
	}
}
