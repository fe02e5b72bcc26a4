// Package links carries files that are too big for a platform: in through a
// one-time upload page, and out through a download link. A link's token is its only key.
package links

import (
	"net/http"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/runtime/engine"
	"remora/tools"
)

// life is how long a link works. The sentences about links say the same.
const life = 24 * time.Hour

// Settings are the operator's.
type Settings struct {
	UploadMB int `env:"REMORA_UPLOAD_MB" envDefault:"2000" group:"Server" help:"The most that one upload link takes."`
}

// Links is safe for concurrent use.
type Links struct {
	// url is where people reach the routes, and dir holds the files on offer.
	url, dir string
	// largest is the most bytes of one upload.
	largest   int64
	engine    *engine.Engine
	uploading sync.Map // of tokens
}

// New takes the address at which people reach the listener, without a trailing slash. With none there are no links.
func New(settings Settings, publicURL string, e *engine.Engine) *Links {
	return &Links{url: publicURL, dir: filepath.Join(e.Data, "links"), largest: int64(settings.UploadMB) * 1e6, engine: e}
}

// Feature returns what links add to the bot.
func (l *Links) Feature() engine.Feature {
	if l.url == "" {
		return engine.Feature{}
	}
	return engine.Feature{Bundle: tools.Bundle{Erase: l.erase}, TooBig: l.askForUpload, Link: l.offer, Routes: l.routes, Serve: l.sweep}
}

func (l *Links) routes(mux *http.ServeMux) {
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /upload/{chat}/{token}": l.showForm, "POST /upload/{chat}/{token}": l.takeUpload, "GET /download/{token}/{name}": l.serveFile,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("Referrer-Policy", "no-referrer")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("X-Robots-Tag", "noindex")
			handle(w, r)
		})
	}
}

var (
	tokenShape = regexp.MustCompile(`^[a-z2-7]{32}$`)
	chatShape  = regexp.MustCompile(`^[\w-]{1,100}$`)
)

func newToken() string { return chat.NewToken() + chat.NewToken() }
