package downloads_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remora/store"
	"remora/test/kit/rig"
)

// serveLate fails the first requests for a file, and counts them all.
func (s *videoSite) serveLate(path, contentType string, content []byte, failures int32) *atomic.Int32 {
	var asked atomic.Int32
	s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1) <= failures {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(content)
	})
	return &asked
}

func TestAPhotoThatFailsIsFetchedLaterAndTheOthersOnce(t *testing.T) {
	s := newVideoSite(t)
	var asked [2]*atomic.Int32
	for i := range 2 {
		var picture bytes.Buffer
		if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40+i, 40))); err != nil {
			t.Fatal(err)
		}
		asked[i] = s.serveLate(fmt.Sprintf("/%d.png", i), "image/png", picture.Bytes(), int32(i))
	}
	s.serve("/ana/archives/1.html", "text/html", []byte(`<rdf:RDF rdf:about="/1.html" dc:title="Trip" dc:date="2027-02-01T10:00:00"</rdf:RDF>
<div class="article-body-inner"><img src="/0.png"><img src="/1.png"></div><div class="article-footer">`))
	s.Say("http://" + photoSite + "/ana/archives/1.html")
	s.Tap(s.AwaitButton("Video"), "Video")
	got := s.AwaitFile()
	if saved, _ := filepath.Glob(s.Path("downloads/*/*")); len(got.Files) != 2 || len(saved) != 2 || asked[0].Load() != 1 {
		t.Errorf("sent %+v, saved %q, and asked for the first photo %d times", got.Files, saved, asked[0].Load())
	}
}

func TestASitesWaitIsHonouredAndCanBeStopped(t *testing.T) {
	s := newVideoSite(t)
	s.HandleFunc("/v.mp4", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	s.Say(s.url + "/v.mp4")
	s.Tap(s.AwaitButton("Video"), "Video")
	card := s.AwaitMatch("the wait", func(m rig.Message) bool { return strings.Contains(m.Plain(), "asked me to wait") })
	s.Records(func(tx *store.Tx) {
		conv, _ := store.Conversations.Get(tx, rig.Home.Conversation())
		if wait := conv.Run.Calls[0].Wait; wait.Until.Sub(wait.Since) < 590*time.Second {
			t.Errorf("the saved wait is %+v", wait)
		}
	})
	s.Tap(card, "Stop")
	s.Await("Stopped")
}
