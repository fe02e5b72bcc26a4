package links

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"remora/internal/chat"
	"remora/internal/ctxio"
	"remora/internal/workspace"
)

// offer keeps a copy of a file for a day, and returns its address. The copy is named "token.chat".
func (l *Links) offer(id chat.ID, name string, content io.Reader) (string, error) {
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return "", err
	}
	token := newToken()
	file, err := os.Create(filepath.Join(l.dir, token+"."+string(id)))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return l.url + "/download/" + token + "/" + url.PathEscape(name), nil
}

func (l *Links) serveFile(w http.ResponseWriter, r *http.Request) {
	var names []string
	if token := r.PathValue("token"); tokenShape.MatchString(token) {
		names, _ = fs.Glob(os.DirFS(l.dir), token+"*")
	}
	if len(names) == 0 {
		gone(w, r)
		return
	}
	file, err := os.Open(filepath.Join(l.dir, names[0]))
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

// erase withdraws the files that a chat has on offer.
func (l *Links) erase(_ context.Context, id chat.ID) error {
	names, err := fs.Glob(os.DirFS(l.dir), "*."+string(id))
	for _, name := range names {
		err = errors.Join(err, os.RemoveAll(filepath.Join(l.dir, name)))
	}
	return workspace.Explain(err, "")
}

// sweep removes the files of expired links, hourly until ctx ends.
func (l *Links) sweep(ctx context.Context) error {
	for {
		entries, _ := os.ReadDir(l.dir)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > life {
				_ = os.Remove(filepath.Join(l.dir, entry.Name()))
			}
		}
		if !ctxio.Sleep(ctx, time.Hour) {
			return nil
		}
	}
}
