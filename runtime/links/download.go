package links

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

// Offer keeps a copy of a file for a day, and returns its address.
func (l *Links) Offer(name string, content io.Reader) (string, error) {
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return "", err
	}
	token := newToken()
	file, err := os.Create(filepath.Join(l.Dir, token))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return l.URL + "/download/" + token + "/" + url.PathEscape(name), nil
}

func (l *Links) serveFile(w http.ResponseWriter, r *http.Request) {
	if !tokenShape.MatchString(r.PathValue("token")) {
		gone(w, r)
		return
	}
	file, err := os.Open(filepath.Join(l.Dir, r.PathValue("token")))
	if err != nil {
		gone(w, r)
		return
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || time.Since(info.ModTime()) > life {
		gone(w, r)
		return
	}
	// The console shares this origin, so a file is never shown as a page.
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Security-Policy", "sandbox allow-downloads; default-src 'none'")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": r.PathValue("name")}))
	http.ServeContent(w, r, "", info.ModTime(), file)
}

// Sweep removes the files of expired links, hourly until ctx ends.
func (l *Links) Sweep(ctx context.Context) error {
	for {
		entries, _ := os.ReadDir(l.Dir)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > life {
				_ = os.Remove(filepath.Join(l.Dir, entry.Name()))
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Hour):
		}
	}
}
