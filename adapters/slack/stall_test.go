package slack

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"remora/internal/chat"
	"remora/test/kit/hosttest"
)

// trickle moves a piece of a file each minute, ten times, and then no more.
type trickle struct{}

func (trickle) RoundTrip(r *http.Request) (*http.Response, error) {
	response := &http.Response{StatusCode: http.StatusOK, Request: r}
	switch {
	case strings.HasSuffix(r.URL.Path, "getUploadURLExternal"):
		response.Body = io.NopCloser(strings.NewReader(`{"ok":true,"file_id":"F1","upload_url":"https://slack.test/upload"}`))
	case r.Method == http.MethodPost:
		for range 10 {
			time.Sleep(time.Minute)
			_, _ = io.CopyN(io.Discard, r.Body, 64<<10)
		}
		<-r.Context().Done()
		return nil, r.Context().Err()
	default:
		body, w := io.Pipe()
		response.Body = body
		go func() {
			for range 10 {
				time.Sleep(time.Minute)
				_, _ = w.Write(make([]byte, 1024))
			}
			<-r.Context().Done()
			w.CloseWithError(r.Context().Err())
		}()
	}
	return response, nil
}

func TestASlowTransferGoesOnAndAStalledOneEnds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.bin")
	if err := os.WriteFile(path, make([]byte, 1<<20), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, transfer := range map[string]func(context.Context, *Adapter) error{
		"upload": func(ctx context.Context, a *Adapter) error {
			_, err := a.files.upload(ctx, chat.File{Name: "a.bin", Path: path})
			return err
		},
		"download": func(ctx context.Context, a *Adapter) error {
			body, err := a.Download(ctx, chat.Attachment{Ref: "https://slack.test/a.bin"})
			if err == nil {
				defer body.Close()
				_, err = io.Copy(io.Discard, body)
			}
			return err
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			a, err := New(Settings{BotToken: "xoxb-1", AppToken: "xapp-1", APIURL: "https://slack.test/api"}, hosttest.New(t))
			if err != nil {
				t.Fatal(err)
			}
			a.http.Transport = trickle{}
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			began := time.Now()
			if err := transfer(ctx, a); err == nil || final(err) || ctx.Err() != nil || time.Since(began) <= 10*time.Minute {
				t.Errorf("the %s ended after %s with %v", name, time.Since(began), err)
			}
		})
	}
}
