package console

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/store"
)

func get[T any](b *bot, path string) (result T) {
	b.t.Helper()
	w := b.request("GET", path, nil)
	if w.Code != 200 {
		b.t.Fatalf("%s: %d %s", path, w.Code, w.Body)
	}
	must(b.t, json.Unmarshal(w.Body.Bytes(), &result))
	return result
}

func TestEveryWordOfThePageExists(t *testing.T) {
	if len(pageWords()) == 0 {
		t.Fatal("no words were found")
	}
	for _, key := range pageWords() {
		if locales.New(key).Plain(locales.English) == key {
			t.Errorf("%s is not in the locales", key)
		}
	}
}

func TestTheFileBrowserStaysInTheWorkspace(t *testing.T) {
	b := newBot(t)
	b.write("a #1?%.html", "<p>page")
	b.write("zoo/b.txt", "b")
	outside, dir := t.TempDir(), b.console.files.workspace.Dir()
	must(t, os.WriteFile(filepath.Join(outside, "private"), []byte("x"), 0o600))
	must(t, os.Symlink(outside, filepath.Join(dir, "link")))
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))

	entries := get[listing](b, "console/api/folder").Entries
	if len(entries) != 2 || !entries[0].Folder {
		t.Fatalf("listed %+v", entries)
	}
	if w := b.request("GET", entries[1].URL, nil); w.Body.String() != "<p>page" || w.Header().Get("Content-Type") != "application/octet-stream" {
		t.Errorf("got %v %s", w.Header(), w.Body)
	}
	for _, path := range []string{
		"api/folder?path=..", "api/folder?path=link", "api/folder?path=pipe", "api/folder?path=" + outside,
		"workspace/link/private", "workspace/pipe", "workspace/zoo", "workspace/..%2F..%2Fremora.db", "files/..%2F..%2F..%2Fremora.db/a",
	} {
		if w := b.request("GET", "console/"+path, nil); w.Code != 404 {
			t.Errorf("%s: %d", path, w.Code)
		}
	}
}

func TestActivityPagesThroughEveryChatOnce(t *testing.T) {
	b := newBot(t)
	random, start := rand.New(rand.NewPCG(3, 4)), time.Now()
	for _, id := range []chat.ID{"a", "b", "c"} {
		b.update(id, func(tx *store.Tx) {
			at := start
			for i := range 90 {
				// Many calls share a time, within a chat and across them.
				at = at.Add(time.Duration(random.IntN(2)) * time.Second)
				store.Activity.Append(tx, "", store.ActivityEntry{At: at, Tool: fmt.Sprint(id, i), Result: []string{"Even", "odd"}[i%2]})
			}
			store.Activity.Trim(tx, "", 80)
		})
	}
	for query, want := range map[string]int{"": 240, "chat=b": 80, "search=even": 120, "chat=none": 0} {
		var acts []callView
		for next := ""; ; {
			page := get[activityPage](b, "console/api/activity?"+query+"&before="+url.QueryEscape(next))
			acts, next = append(acts, page.Acts...), page.Next
			if next == "" {
				break
			}
		}
		distinct := map[string]bool{}
		for _, act := range acts {
			distinct[act.Tool] = true
		}
		if len(acts) != want || len(distinct) != want || !slices.IsSortedFunc(acts, func(a, b callView) int { return b.At.Compare(a.At) }) {
			t.Errorf("%q: %d calls, %d distinct; want %d, newest first", query, len(acts), len(distinct), want)
		}
	}
}

func TestATurnRunsFromItsRequestToTheNext(t *testing.T) {
	b := newBot(t)
	b.update("a", func(tx *store.Tx) {
		for i, role := range strings.Fields("user assistant user assistant tool assistant user") {
			msg := transcript.Say(transcript.Role(role), fmt.Sprint(i+1))
			store.History.Append(tx, "main", msg)
		}
	})
	turn := get[[]historyView](b, "console/api/turn?chat=a&conversation=main&turn=4")
	if len(turn) != 4 || turn[0].Text != "3" || turn[3].Seq != 6 {
		t.Errorf("got %+v", turn)
	}
	if w := b.request("GET", "console/api/turn?chat=a&conversation=main&turn=9", nil); w.Code != 404 {
		t.Errorf("a missing turn gave %d", w.Code)
	}
}
