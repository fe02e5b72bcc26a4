package console

import (
	"net/http"
	"strings"
	"testing"

	"remora/test/kit/consoletest"
)

func TestWhoIsLetIn(t *testing.T) {
	b := newBot(t)
	signIn := b.request("GET", "?token="+token, nil, "Authorization: ", "Host: bot.example")
	cookie, err := http.ParseSetCookie(signIn.Header().Get("Set-Cookie"))
	must(t, err)
	if !cookie.HttpOnly || !cookie.Secure || strings.Contains(cookie.Value, token) || signIn.Header().Get("Location") != "./" {
		t.Errorf("signing in gave %v", signIn.Header())
	}
	if w := b.request("GET", "?token=wrong", nil); w.Header().Get("Set-Cookie") != "" {
		t.Error("a wrong token got a cookie")
	}
	for headers, want := range map[string]int{
		"Accept: */*":                 200,
		"Authorization: ":             401,
		"Authorization: Bearer ":      401,
		"Authorization: Bearer wrong": 401,
		"Authorization: |Cookie: " + cookie.Name + "=" + cookie.Value: 200,
		"Authorization: |Cookie: " + cookie.Name + "=wrong":           401,
		"Host: localhost:9000|Origin: http://localhost:9000":          200,
		"Host: [::1]:8420":              200,
		"Host: bot.example":             200,
		"Origin: https://bot.example":   200,
		"Host: other.example":           403,
		"Origin: https://other.example": 403,
		"Origin: http://127.0.0.1:3000": 403,
		"Origin: null":                  403,
	} {
		if w := b.request("GET", "console/api/messages", nil, strings.Split(headers, "|")...); w.Code != want {
			t.Errorf("%s: got %d, want %d", headers, w.Code, want)
		}
	}
	for _, route := range []string{
		"GET console/api/events", "POST console/api/messages", "POST console/api/press", "GET console/files/a/b",
		"GET console/api/folder", "GET console/workspace/a", "GET console/api/activity", "GET console/api/turn",
	} {
		if method, path, _ := strings.Cut(route, " "); b.request(method, path, nil, "Authorization: ").Code != 401 {
			t.Errorf("%s needs no token", route)
		}
	}
}

func TestFilesAreNeverActiveContent(t *testing.T) {
	b := newBot(t)
	page := b.open()
	for name, want := range map[string]string{
		"a.html": "application/octet-stream", "a.svg": "application/octet-stream", "a.js": "application/octet-stream",
		"a.pdf": "application/octet-stream", "a": "application/octet-stream", "a.PNG": "image/png", "a.mov": "video/mp4",
	} {
		page.Send("/help", consoletest.Upload{Name: name, Content: []byte("<script>1</script>")})
		stored, err := b.console.page(t.Context(), 0)
		must(t, err)
		var address string
		for _, msg := range stored.Messages {
			if msg.Own {
				address = msg.Files[0].URL
			}
		}
		w := b.request("GET", address, nil, "Range: bytes=1-6")
		header := w.Header()
		if header.Get("Content-Type") != want || header.Get("X-Content-Type-Options") != "nosniff" ||
			!strings.HasPrefix(header.Get("Content-Security-Policy"), "sandbox") || w.Body.String() != "script" {
			t.Errorf("%s: %v %s", address, header, w.Body)
		}
	}
}
