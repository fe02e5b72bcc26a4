package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"remora/runtime/model"
	"remora/test/kit/consoletest"
	"remora/test/kit/modeltest"
	"remora/test/kit/process"
)

func TestSignatureSurvivesAKill(t *testing.T) {
	for _, api := range modeltest.APIs {
		t.Run(string(api), func(t *testing.T) {
			models := modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
				if len(req.Messages) == 1 {
					return modeltest.Reply{Signature: "c2lnLTE="}.And("time_now", "{}")
				}
				return modeltest.Say([]string{"Still here.", "It is late."}[req.Step()])
			})
			bot := process.New(t, models.Env(api)...).Start()
			page := consoletest.Open(t, bot.AwaitOutput(consoletest.Printed)[1])
			page.Send("what time is it?")
			page.Await("It is late.")

			bot.Kill()
			page = consoletest.Open(t, bot.Start().AwaitOutput(consoletest.Printed)[1])
			page.Send("and now?")
			page.Await("Still here.")
			if requests := models.Requests(); !strings.Contains(string(requests[len(requests)-1].Body), "c2lnLTE=") {
				t.Error("the signature did not come back")
			}
		})
	}
}

func TestModelSettingsAreChecked(t *testing.T) {
	models := modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
		if req.Model == "embargoed" {
			return modeltest.Reply{Fault: model.Region}
		}
		return modeltest.Say("OK")
	})
	target, _ := url.Parse(models.URL)
	proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
	defer proxy.Close()
	dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer dropping.Close()

	gemini := func(more ...string) []string { return slices.Concat(models.Env(), more) }
	for _, c := range []struct {
		command, want string
		env           []string
	}{
		{"serve", "openai/x needs OPENAI_API_KEY", gemini("REMORA_MODEL=gemini/a,openai/x")},
		{"serve", `"gpt-6" is not gemini/NAME`, gemini("REMORA_MODEL=gpt-6")},
		{"doctor", "gemini/gemini-3.8-flash answers", gemini("REMORA_MODEL=")},
		{"doctor", "compatible/default answers", append(models.Env(modeltest.Compatible), "REMORA_MODEL=")},
		{"doctor", "refuses the key; check GEMINI_API_KEY", gemini("GEMINI_API_KEY=the-wrong-key")},
		{"doctor", "refuses this region", gemini("REMORA_MODEL=gemini/embargoed")},
		{"doctor", "cannot be reached", gemini("GOOGLE_GEMINI_BASE_URL=" + dropping.URL)},
		{"doctor", "gemini/stand-in answers", gemini("GOOGLE_GEMINI_BASE_URL=http://models.invalid", "HTTP_PROXY="+proxy.URL)},
	} {
		if out, _ := process.New(t, c.env...).Run(c.command); !strings.Contains(out, c.want) || strings.Contains(out, "the-wrong-key") {
			t.Errorf("no %q, or a key, in:\n%s", c.want, out)
		}
	}
}
