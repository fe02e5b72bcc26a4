package console

import (
	"strings"
	"testing"
	"time"

	"remora/internal/chat"
)

func TestOldMessagesGoWithTheirFiles(t *testing.T) {
	c := newBot(t).console
	var files []storedFile
	for _, age := range []time.Duration{3 * time.Hour, time.Hour} {
		file, err := c.files.put("a.txt", strings.NewReader("a"))
		if err == nil {
			_, err = c.post(t.Context(), message{At: time.Now().Add(-age), Files: []storedFile{file}}, 0, "")
		}
		files = append(files, file)
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		chat chat.ID
		life time.Duration
		left int
	}{{"other", time.Second, 2}, {home.InitialID(), 0, 2}, {home.InitialID(), 2 * time.Hour, 1}} {
		_, err := c.Expire(t.Context(), step.chat, step.life)
		if page, _ := c.page(t.Context(), 0); err != nil || len(page.Messages) != step.left {
			t.Errorf("%+v leaves %d: %v", step, len(page.Messages), err)
		}
	}
	for i, file := range files {
		opened, err := c.files.open(file.ID)
		opened.Close()
		if (err == nil) != (i == 1) {
			t.Errorf("file %d: %v", i, err)
		}
	}
}
