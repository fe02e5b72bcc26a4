package links_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"remora/internal/chat"
	"remora/test/kit/consoletest"
)

func TestThePageUploadsInABrowser(t *testing.T) {
	s := newSite(t)
	server := httptest.NewServer(s.Mux)
	t.Cleanup(server.Close)
	s.Say("count the words", s.Attach("notes.txt", chat.Document, []byte(big)))
	page := consoletest.Browse(t, strings.Replace(s.link("works once"), "https://bot.example.org", server.URL, 1))
	page.See("label", "notes.txt")
	upload := func(content string) {
		page.Run(`{ const chosen = new DataTransfer(); chosen.items.add(new File(["` + content + `"], "notes.txt")); document.querySelector("input").files = chosen.files }`)
		page.Click("button", "Upload")
	}
	upload("")
	page.See("p", "Try again")
	page.Shoot("upload")
	upload("three short words")
	page.See("p", "Got it")
	s.Await("re: ")
	if s.Read("attachments/notes.txt") != "three short words" {
		t.Error("another file arrived")
	}
}
