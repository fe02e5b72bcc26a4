package model_test

import (
	"testing"

	"remora/internal/setting"
	"remora/runtime/model/compatible"
	"remora/runtime/model/gemini"
	"remora/runtime/model/openai"
)

func TestLocalIsToldFromTheAddressAlone(t *testing.T) {
	for address, want := range map[string]bool{
		"http://127.0.0.1:11434/v1": true, "http://[::1]:8080": true, "http://LOCALHOST./v1": true, "http://0.0.0.0:1": true,
		"http://192.168.1.9": true, "http://10.1.2.3": true, "http://172.16.0.1": true, "http://[fd00::1]": true, "http://100.101.1.2": true,
		"http://[::ffff:10.0.0.1]": true, "http://ollama:11434": true, "http://host.docker.internal": true, "http://mac.local": true, "http://gpu.lan": true,
		"https://openrouter.ai/api/v1": false, "http://172.32.0.1": false, "http://[2001:db8::1]": false, "http://localhost.example.com": false,
		"http://10.0.0.1.example.com": false, "http://localhost@example.com": false, "http://example.milan": false, "": false,
	} {
		if got := compatible.New(compatible.Settings{URL: setting.URL(address)}).IsLocal(""); got != want {
			t.Errorf("%q: local is %v, want %v", address, got, want)
		}
	}
	private := openai.New(openai.Settings{URL: "http://127.0.0.1"})
	if gemini.New(gemini.Settings{URL: "http://127.0.0.1"}).IsLocal("") || private.IsLocal("gpt-6-sol") {
		t.Error("a proxy to a hosted provider was taken for a local server")
	}
	for _, name := range []string{"sora-2", "sora-2-pro", "dall-e-3", "gpt-image-1", "gpt-audio", "whisper-1"} {
		if private.IsLocal(name) {
			t.Errorf("%s, which only OpenAI runs, was taken for free", name)
		}
	}
	if !private.IsLocal("gpt-oss-20b") {
		t.Error("an open model behind OpenAI's API at a private address was taken for a hosted one")
	}
}
